// Tells counts from ratings, by the name of their column and by their distribution.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "tilemf/data.h"

namespace tilemf {

// Counts the values at the low end of a distribution.
struct LowEnd {
  uint64_t values = 0;
  uint64_t positive = 0;
  float least_positive = INFINITY;
  uint64_t at_least_positive = 0;

  void add(float value) {
    if (value < least_positive && value > 0) {
      least_positive = value;
      at_least_positive = 0;
    }
    ++values;
    positive += uint64_t{value > 0};
    at_least_positive += uint64_t{value == least_positive};
  }
  void merge(const LowEnd& other);
};

// Returns kCounts or kRatings. Counts crowd at the low end of their range, and ratings do not.
// `levels` are the distinct values in order. They and `low_end` are empty where they are unknown.
ValueKind infer_kind(const RatingStats& stats, const LowEnd& low_end = {},
                     std::span<const float> levels = {});

}  // namespace tilemf
