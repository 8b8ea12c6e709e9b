#pragma once

#include <atomic>

#include "core/ratings/sparse_rows.h"
#include "io/store/event_log.h"
#include "io/store/store_plan.h"

namespace tilemf {

// Events by user, with users and items as the rows of a plan. They are read in place, through an
// index of each user's stretches, which spares them the distribution sort of StripedEvents.
class IndexedEvents {
 public:
  // Whether a closed log lies in memory, and is grouped by user in stretches that are long enough
  // to repay a random access each. Its index, and any copy of it, must each fit in `most_bytes`.
  static bool suits(const EventLog& log, uint64_t most_bytes, bool is_copied);

  // Uses up such a log, and the plan's tables of rows.
  IndexedEvents(EventLog log, StorePlan& plan);

  // The users in the order of their first events. Taken so, they free the log as they go.
  std::span<const uint32_t> source_order() const { return source_order_; }

  // Returns a user's events in the order of their source. A user can be taken once. Threads may
  // take different users at once. `in_order` says that the next row will follow.
  std::span<Event> take_user(uint32_t user, std::vector<Event>& buffer, bool in_order);

 private:
  // Where the records of one stretch lie.
  struct Place {
    const std::byte* records;
    uint32_t size;
    uint32_t batch;
  };

  EventLog log_;
  std::span<const LoggedBatch> batches_;
  std::vector<std::atomic<size_t>> stretches_left_;  // by batch
  std::vector<uint32_t> item_rows_;                  // by the source's numbers
  std::vector<uint32_t> source_order_;
  SparseRows<Place> places_;  // by user
};

}  // namespace tilemf
