#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include <tbb/enumerable_thread_specific.h>

#include "io/store/rating_log.h"
#include "io/store/rating_parts.h"
#include "io/store/store_plan.h"
#include "io/store/tape.h"

namespace tilemf {

// Ratings by the user stripes of a plan, with users and items as its rows. This is an external
// distribution sort: long runs of the source are each sorted by stripe and kept, in memory or on
// disk, and a stripe is then one slice of each run.
class StripedRatings {
 public:
  // Starts empty.
  StripedRatings(StorePlan plan, const TapeBudget& budget);
  // Uses up a log. `users` and `items` are the ids by its numbers.
  StripedRatings(RatingLog log, const IdList& users, const IdList& items);

  const StorePlan& plan() const { return *plan_; }
  // For the store, which keeps the plan's ids, and for taking repeats off its counts.
  std::shared_ptr<StorePlan> share_plan() { return plan_; }
  size_t record_bytes() const { return format_.bytes(); }

  // Takes ratings with the source's numbers, and spoils the span. Threads may add at once.
  void add_run(size_t number, std::span<Rating> ratings);
  // Adding is over.
  void close();

  // A stripe's ratings in the order of their source. Threads may work on different stripes at once.
  std::span<Rating> read_stripe(uint32_t stripe, std::vector<Rating>& buffer);
  // Puts some of a stripe's ratings in the place of all.
  void replace_stripe(uint32_t stripe, std::span<const Rating> ratings);

  // All ratings, in no particular order.
  RatingParts runs();

 private:
  struct Slice {
    uint32_t start = 0;  // in records
    uint32_t size = 0;
  };
  struct Run {
    std::vector<Slice> slices;  // by stripe
    Extent extent;
  };
  struct UserPlace {
    uint32_t stripe = 0;
    uint32_t row = 0;  // within it
  };

  // Each slice has slack behind it, so that packing its last record spares the next slice.
  size_t offset_of(const Run& run, uint32_t stripe) const {
    return run.slices[stripe].start * format_.bytes() + stripe * RecordFormat::kSlack;
  }
  size_t bytes_of(size_t records, uint32_t slices) const {
    return records * format_.bytes() + slices * RecordFormat::kSlack;
  }

  std::shared_ptr<StorePlan> plan_;
  std::vector<UserPlace> user_places_;  // by the source's numbers
  RecordFormat format_;
  Tape tape_;
  tbb::enumerable_thread_specific<std::vector<std::byte>> scratch_;
  std::mutex mutex_;
  std::vector<Run> runs_;
};

}  // namespace tilemf
