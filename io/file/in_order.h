#pragma once

#include <cstddef>
#include <vector>

#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include "core/cancellation.h"

namespace tilemf {

// Calls make(n, slot) for n below `count` on many threads, and use(slot) for each in order of n. A
// few Slot objects serve all calls in turn, so their memory is reused and stays bounded.
template <class Slot, class Make, class Use>
void make_in_order(size_t count, const Make& make, const Use& use) {
  // Threads write their slots all the time, so no two may share a cache line or its neighbour.
  struct alignas(128) Padded {
    Slot slot;
  };
  // No more than this many are under way, and they end in order, so each finds its slot free.
  std::vector<Padded> slots(tbb::this_task_arena::max_concurrency() + 1);
  size_t next = 0;
  const auto number = [&](tbb::flow_control& flow) {
    if (next == count) flow.stop();
    return next++;
  };
  const auto fill = [&](size_t n) {
    throw_if_cancelled();
    make(n, slots[n % slots.size()].slot);
    return n;
  };
  const auto drain = [&](size_t n) { use(slots[n % slots.size()].slot); };
  tbb::parallel_pipeline(
      slots.size(), tbb::make_filter<void, size_t>(tbb::filter_mode::serial_in_order, number) &
                        tbb::make_filter<size_t, size_t>(tbb::filter_mode::parallel, fill) &
                        tbb::make_filter<size_t, void>(tbb::filter_mode::serial_in_order, drain));
}

}  // namespace tilemf
