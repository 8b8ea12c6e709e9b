#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <tbb/enumerable_thread_specific.h>

#include "core/ratings/ratings.h"
#include "io/store/record_format.h"
#include "io/store/value_codes.h"
#include "io/store/value_rule.h"

namespace tilemf {

// What has to be known of all ratings before the first can be put in its place.
struct Census {
  uint64_t ratings = 0;
  std::vector<uint64_t> user_counts;  // by the source's numbers, repeats included
  std::vector<uint64_t> item_counts;
  std::vector<float> levels;  // the distinct values in order, or none if there are too many
  RatingRange range;
  bool has_times = false;
  ValueRule rule;
  uint64_t merged_repeats = 0;  // those that are no longer among the ratings

  // Whether some time is outside [0, 2^32).
  bool has_high_times() const {
    return has_times && (range.earliest < 0 || range.latest > UINT32_MAX);
  }
};

class CensusTaker {
 public:
  // Counts a batch, and returns the tightest format for it. Threads may call it at once.
  RecordFormat add(std::span<const Rating> batch, bool has_times);

  // `users` and `items` bound the numbers that were added. Counting is over.
  Census finish(uint32_t users, uint32_t items);

 private:
  // What one thread has counted.
  struct Counts {
    uint64_t ratings = 0;
    std::vector<uint32_t> users;
    std::vector<uint32_t> items;
    ValueCodes values;
    RatingRange range;
    bool has_times = false;
  };

  tbb::enumerable_thread_specific<Counts> counts_;
};

}  // namespace tilemf
