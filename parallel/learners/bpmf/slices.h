#pragma once

#include <cstdint>

#include "core/buffer.h"
#include "core/families/bpmf/kernels.h"
#include "parallel/runtime/threads.h"

namespace tilemf::bpmf {

// Passes over the rows are cut into a fixed number of slices, so that their sums round alike on any
// number of threads.
inline constexpr size_t kRowSlices = 16;

inline Range row_slice(uint32_t rows, size_t slice) {
  return {static_cast<uint32_t>(rows * slice / kRowSlices),
          static_cast<uint32_t>(rows * (slice + 1) / kRowSlices)};
}

// Calls add(slice, zeros) for each slice, and returns the total of what the calls left there.
template <class Add>
Buffer<float> sum_over_slices(size_t size, const Add& add) {
  Buffer<float> parts(kRowSlices * size);
  for_each_index(kRowSlices, [&](size_t slice) { add(slice, {&parts[slice * size], size}); });
  Buffer<float> total(size);
  for (size_t slice = 0; slice < kRowSlices; ++slice) {
    for (size_t at = 0; at < size; ++at) total[at] += parts[slice * size + at];
  }
  return total;
}

}  // namespace tilemf::bpmf
