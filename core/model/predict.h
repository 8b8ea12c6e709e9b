#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include "core/kernels/kernels.h"
#include "core/model/factorization.h"

namespace tilemf {

// Predictions for pairs of model rows, of which any may be kUnknownRow.
void predict(const Factorization& model, const Kernels& kernels, std::span<const uint32_t> users,
             std::span<const uint32_t> items, std::span<float> predictions, bool clip = true);

// The same, where `scores` holds each pair's p.q at first.
void predict_from_products(const Factorization& model, std::span<const uint32_t> users,
                           std::span<const uint32_t> items, std::span<float> scores,
                           bool clip = true);

struct ErrorSums {
  uint64_t ratings = 0;
  uint64_t unknown_users = 0;  // these two count ratings, not ids
  uint64_t unknown_items = 0;
  double squared = 0;
  double absolute = 0;
  double likelihood = 0;  // the sum of likelihood_measure(), under a loss that has one

  void add(float truth, float prediction) {
    const double error = double{truth} - prediction;
    ++ratings;
    squared += error * error;
    absolute += std::abs(error);
  }
  ErrorSums& operator+=(const ErrorSums& other);
  // For one of the metrics that the sums hold.
  Score score(Metric metric) const;
  double rmse() const { return std::sqrt(squared / static_cast<double>(ratings)); }
  double mae() const { return absolute / static_cast<double>(ratings); }
};

}  // namespace tilemf
