// What the values of ratings mean to a ranking model.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/model/factorization.h"

namespace tilemf {

// The meaning that the ratings suggest: counts crowd at the low end of their range, and stars do
// not. Taking them for stars would make nothing of the many lowest.
Values guess_values(const Ratings& ratings);

// Throws DataError if these ratings cannot have this meaning.
void require_meaning(Values values, const RatingStats& stats);

// How much a pair speaks for its item. Stars count as their share of the training ratings' range,
// and the hundredth play says much less than the first.
inline float strength(float value, Values values, const RatingStats& trained) {
  if (values == Values::kCounts) return std::log1p(std::max(value, 0.0F));
  const float range = trained.max - trained.min;
  if (values == Values::kIgnore || !(range > 0)) return 1;
  return std::clamp((value - trained.min) / range, 0.0F, 1.0F);
}

// The mean of the ratings' strengths, each to this power.
double mean_strength(const Ratings& ratings, Values values, int power = 1);

// The lowest value at which a user counts as liking an item, for any model.
float lowest_liked(const Settings& settings, const RatingStats& trained);

}  // namespace tilemf
