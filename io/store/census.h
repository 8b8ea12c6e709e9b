#pragma once

#include <span>
#include <vector>

#include "io/events/record_format.h"
#include "io/store/value_codes.h"

namespace tilemf {

// The counts that a store is planned from. Each thread takes its own, and they are then merged.
struct Census {
  // Counts a batch, and returns the tightest format for it.
  RecordFormat add(std::span<const Event> batch);
  void merge(const Census& other);

  uint64_t events = 0;
  // These go by the events' own numbers, and may end before the last user or item.
  std::vector<uint32_t> user_counts;
  std::vector<uint32_t> item_counts;
  ValueCodes values;
  EventRange range;
};

}  // namespace tilemf
