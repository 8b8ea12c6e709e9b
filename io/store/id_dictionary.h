#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>

#include <tbb/concurrent_vector.h>

#include "core/buffer.h"
#include "core/events/event.h"
#include "core/ids.h"
#include "io/text/rows.h"

namespace tilemf {

// Numbers ids as threads meet them. The numbers depend on timing; plan_stripes undoes that.
//
// All threads share one table, so its memory does not grow with their number. Only a new id takes
// the lock. An entry never changes, and an outgrown table is kept, so a thread that still reads one
// can only miss, and then looks again under the lock.
class IdDictionary {
 public:
  // `what` names the ids in an error, as in "ratings.csv: the users".
  explicit IdDictionary(std::string what);

  // Sets the `number` of each event from the `id` of its row. Threads may call it at once.
  void number_all(std::span<const TextRow> rows, std::string_view TextRow::*id,
                  std::span<Event> events, uint32_t Event::*number);

  // No thread may be at work during these.
  IdList ids() const;  // by number
  uint64_t bytes() const;

 private:
  struct Entry {
    uint64_t key;  // 0 while free; written last, and atomically
    uint32_t number;
  };
  using Table = Buffer<Entry>;  // a power of two of entries, at most half of them in use

  // Inlined, it would slow the loop that finds most ids at their first place.
  [[gnu::noinline]] uint32_t find(uint64_t key, std::string_view id) const;
  uint32_t insert(uint64_t key, std::string_view id);  // under the lock
  static void put(Table& table, const Entry& entry);

  std::string what_;
  std::deque<Table> tables_;
  std::atomic<Table*> table_;  // the last of them
  // What a new id writes is kept off the cache lines that every look-up reads.
  alignas(128) std::mutex mutex_;
  tbb::concurrent_vector<std::string> texts_;
};

}  // namespace tilemf
