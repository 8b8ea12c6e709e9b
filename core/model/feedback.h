// What the values of ratings mean to a ranking model.
#pragma once

#include <algorithm>
#include <cmath>

#include "core/model/factorization.h"

namespace tilemf {

// The meaning that the ratings suggest: counts crowd at the low end of their range, and stars do
// not.
Values guess_values(const RatingStats& stats);

// Throws DataError if these ratings cannot have this meaning.
void require_meaning(Values values, const RatingStats& stats);

// Stars as a share of the training ratings' range.
inline float share_of_range(float stars, const RatingStats& trained) {
  const float range = trained.max - trained.min;
  return range > 0 ? std::clamp((stars - trained.min) / range, 0.0F, 1.0F) : 1;
}

// The hundredth play says much less than the first.
inline float weight_of_count(float count) { return std::log1p(std::max(count, 0.0F)); }

// One of some later ratings' values, on a model's own scale. To a model of stars, a pair without a
// value is a liked one.
inline float value_for(const Factorization& model, const RatingStats& later, float value) {
  return !later.has_values && model.settings.values == Values::kStars ? model.stats.max : value;
}

// Whether a model holds the values of its training pairs, so that it can be trained on them again.
inline bool keeps_values(const Settings& settings) { return settings.values != Values::kIgnore; }

// The lowest value at which a user counts as liking an item, for any model.
float lowest_liked(const Settings& settings, const RatingStats& trained);

}  // namespace tilemf
