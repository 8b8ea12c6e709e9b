#pragma once

#include <cstddef>
#include <cstdint>

#include "tilemf/options.h"

namespace tilemf {

inline constexpr uint32_t kMaxRows = 500'000'000;  // users, and items
inline constexpr uint64_t kMaxRatings = uint64_t{1} << 40;
inline constexpr size_t kMaxIdBytes = 1024;
inline constexpr size_t kMaxLineBytes = size_t{1} << 20;
// Squares and sums of ratings this large still fit a float.
inline constexpr float kMaxRatingMagnitude = 1e15F;

}  // namespace tilemf
