#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "core/error.h"

namespace tilemf {

// Throws OutOfMemory unless `usable` bytes are enough for some work with a trained model. Under a
// cgroup's limit an allocation succeeds, and the process is killed later, so this comes first.
inline void require_memory_for(std::string_view work, std::string_view model, uint64_t needed,
                               uint64_t usable) {
  // For scratch space, page tables, and the pages of mapped files that are in use.
  constexpr uint64_t kMargin = 16 << 20;
  needed += std::min(needed, kMargin);
  if (needed <= usable) return;
  throw OutOfMemory(
      "{} {} needs {} MiB of memory, and this process can get {} MiB: give it more, or train a "
      "model of a lower {}",
      work, model, (needed >> 20) + 1, usable >> 20, option("rank"));
}

}  // namespace tilemf
