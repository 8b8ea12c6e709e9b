#pragma once

#include <array>
#include <functional>

#include "core/features/side_features.h"
#include "core/model/factorization.h"

namespace tilemf {

// Ridge regression of a side's rated rows on their features, by coordinate descent:
//
//   x_rk ~ N(sum over features j of f_rj w_jk, 1 / (precision_k weight_r))
//   w_jk ~ N(0, 1 / (precision_k penalty_c))       c is the column of feature j
//
// Each sweep also estimates each column's penalty, as the inverse of its weights' variance. That is
// the mean product of the residuals of two different rows that share a feature. It is 0 for a
// useless column, however much the rows differ in size. A sweep takes time in proportion to the
// feature entries, runs on the threads of the current arena, and does not depend on their number.
//
// Coordinates come in lines of 16. The last line holds the bias, and has penalties of its own.
class FeatureRegression {
 public:
  using Line = std::array<float, kLineFloats>;
  // Gives a line of a row, by their numbers.
  using Targets = std::function<Line(uint32_t row, uint32_t line)>;

  // `row_weights` has one for each rated row. `features` must outlive this.
  FeatureRegression(const SideFeatures& features, uint32_t rank, std::vector<float> row_weights);
  static uint64_t bytes_for(const SideFeatures& features, uint32_t rank);

  // A model's rows, with the precisions that their residuals suggest.
  static FeatureRegression fitted_to(const Factors& factors, uint32_t rank,
                                     const SideFeatures& features);

  uint32_t lines() const { return lines_; }
  void set_targets(const Targets& targets);
  // `precisions` has a line for each, with 0 in the padding. With a key, the weights are drawn from
  // their conditional distributions, as Gibbs sampling needs.
  void sweep(std::span<const Line> precisions, std::optional<uint64_t> key = std::nullopt);

  // The features' part of a rated row, less its weighted mean over those rows.
  Line effect(uint32_t row, uint32_t line) const;
  // After the last sweep: sets the intercept so that the map's mean over all ratings is 0. `counts`
  // has each row's number of them.
  void centre_on_ratings(std::span<const uint32_t> counts);
  void write(FeatureMap& map) const;
  RunState state() { return {{"w", weights_}, {"penalties", penalties_}}; }

 private:
  // Weighted sums over the pairs of rows that share a feature of one column.
  struct Agreement {
    double products = 0;
    double pairs = 0;
  };

  std::span<Line> residuals_of(uint32_t line);
  const Line& weight(uint32_t feature, uint32_t line) const;
  void centre(uint32_t line);
  void sweep_line(uint32_t line, const Line& precisions, std::optional<uint64_t> key,
                  std::span<Agreement> agreements);
  double& penalty(uint32_t column, uint32_t line);
  std::vector<Line> precisions_of_residuals();

  const SideFeatures& features_;
  const FeatureEncoding& encoding_;
  uint32_t rank_;
  uint32_t lines_;
  std::vector<float> row_weights_;  // with a mean of 1
  std::vector<float> squares_;      // by feature: the sum of weight f^2
  std::vector<float> means_;        // by feature: the weighted mean of f
  Buffer<Line> weights_;            // by line, then by feature
  std::vector<Line> mean_effects_;  // by line
  std::vector<Line> intercepts_;    // by line
  // By line: the sum of penalty w^2, under the penalties that the last sweep used and not its new
  // ones.
  std::vector<double> penalty_terms_;
  std::vector<double> penalties_;  // by column: for the factors, and for the bias
  Buffer<Line> residuals_;         // by line, then by row
};

}  // namespace tilemf
