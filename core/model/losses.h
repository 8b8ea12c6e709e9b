// The losses of the SGD rating models, as functions of the sum x = offset + b_u + b_i + p.q. Each
// is scaled to have about the slope and curvature of half a squared error, so that one set of
// learning rates suits all. docs/models.md has the formulas.
#pragma once

#include <algorithm>
#include <cmath>

#include "tilemf/data.h"
#include "tilemf/metric.h"
#include "tilemf/options.h"

namespace tilemf {

// The exponential of this still fits a float.
inline constexpr float kLargestExponent = 80;

// The prediction for a sum.
inline double response_of(Loss loss, double x) {
  switch (loss) {
    case Loss::kSquared:
    case Loss::kAbsolute: return x;
    case Loss::kCrossEntropy: return 1 / (1 + std::exp(-x));
    case Loss::kPoisson: return std::exp(std::min<double>(x, kLargestExponent));
  }
  __builtin_unreachable();
}

// The same in NumPy's terms, with {0} for the sum.
std::string_view response_formula(Loss loss);

// The sum that predicts the ratings' mean.
double sum_for_mean(Loss loss, const RatingStats& stats);

// The factor on |e|, or on the negative log-likelihood.
double loss_scale(Loss loss, const RatingStats& stats);

// One rating's scaled loss at a sum, minus its derivative, and the curvature of a parabola that
// stands in for it there.
struct LossTerms {
  double value;
  double descent;
  double curvature;
};
LossTerms loss_terms(Loss loss, double scale, double rating, double x);

// The measure that goes with a loss.
Metric metric_of(Loss loss);
// One rating's log loss or Poisson deviance, and 0 for the other losses.
double likelihood_measure(Loss loss, double rating, double prediction);

// Throws DataError if the loss cannot take these values.
void require_values_for(Loss loss, const RatingStats& stats, std::string_view source);

}  // namespace tilemf
