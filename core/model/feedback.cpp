#include "core/model/feedback.h"

#include "core/families/family.h"

namespace tilemf {

namespace {

// The mean of term(value) over the ratings.
template <class Term>
double mean_over_values(const Ratings& ratings, const Term& term) {
  double sum = 0;
  if (ratings.codes.empty()) {
    for (const float value : ratings.values) sum += term(value);
  } else {
    std::vector<uint64_t> counts(ratings.values.size());
    for (const uint8_t code : ratings.codes) ++counts[code];
    for (size_t code = 0; code < counts.size(); ++code) {
      if (counts[code] > 0) sum += static_cast<double>(counts[code]) * term(ratings.values[code]);
    }
  }
  return sum / static_cast<double>(ratings.size());
}

}  // namespace

Values guess_values(const Ratings& ratings) {
  const RatingStats& stats = ratings.stats;
  if (stats.min == stats.max) return Values::kIgnore;
  if (!stats.has_values) return Values::kCounts;
  // Values up to 1 are shares, or yes and no.
  if (stats.min < 0 || stats.max <= 1) return Values::kStars;
  constexpr double kLowEnd = 0.25;
  constexpr double kMostAtLowest = 0.3;
  const auto is_lowest = [&](float value) { return value == stats.min ? 1.0 : 0.0; };
  const bool crowded = stats.mean - stats.min < kLowEnd * (stats.max - stats.min) ||
                       (stats.min > 0 && mean_over_values(ratings, is_lowest) > kMostAtLowest);
  return crowded || stats.duplicates_summed ? Values::kCounts : Values::kStars;
}

void require_meaning(Values values, const RatingStats& stats) {
  if (values == Values::kCounts && (stats.min < 0 || stats.max <= 0)) {
    throw DataError("{}: the values run from {} to {}, so they are not counts; give {} or {}",
                    mention("values", values), stats.min, stats.max,
                    mention("values", Values::kStars), mention("values", Values::kIgnore));
  }
  if (values == Values::kStars && !stats.has_values) {
    throw DataError("{}: these pairs have no values; leave it out, or name a rating column with {}",
                    mention("values", values), option("columns"));
  }
}

double mean_strength(const Ratings& ratings, Values values, int power) {
  if (values == Values::kIgnore) return 1;
  return mean_over_values(ratings, [&](float value) {
    const double own = strength(value, values, ratings.stats);
    return power == 1 ? own : std::pow(own, power);
  });
}

float lowest_liked(const Settings& settings, const RatingStats& trained) {
  const bool of_stars = !family_of(settings.model).ranks() || settings.values == Values::kStars;
  return of_stars ? static_cast<float>(trained.mean) : -INFINITY;
}

}  // namespace tilemf
