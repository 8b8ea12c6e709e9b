#include "apps/training/doubts.h"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "apps/cli/output/console.h"

namespace tilemf {
namespace {

void warn_of_outlier(const RatingStats& stats) {
  constexpr double kFar = 20;
  const float rating = stats.max - stats.mean > stats.mean - stats.min ? stats.max : stats.min;
  if (stats.deviation == 0 || std::abs(rating - stats.mean) < kFar * stats.deviation) return;
  log_warning(fmt::format(
      "the rating {} lies {:.0f} standard deviations from the mean, and forces a short default "
      "step: correct it if it is a mistake, and train on logarithms if these are counts",
      rating, std::abs(rating - stats.mean) / stats.deviation));
}

void warn_of_no_gain(const RunSummary& summary) {
  const RunScores& scores = summary.scores;
  const double rmse = scores.errors.valid_rmse.value_or(scores.errors.train_rmse);
  const double by_mean = scores.baselines ? scores.baselines->mean_rmse : summary.stats.deviation;
  constexpr double kLeastGain = 0.005;
  if (by_mean == 0 || rmse < (1 - kLeastGain) * by_mean) return;
  log_warning(fmt::format(
      "the model's RMSE of {:.4g} is hardly or no better than the mean's {:.4g}: try {}more "
      "--epochs, or `tilemf tune`",
      rmse, by_mean, summary.settings.has_biases() ? "" : "--model biased, "));
}

}  // namespace

void warn_of_doubts(const RunSummary& summary) {
  constexpr uint64_t kEnoughToJudge = 1000;
  if (summary.stats.ratings < kEnoughToJudge) return;
  if (summary.settings.model != ModelKind::kBpmf) warn_of_outlier(summary.stats);
  warn_of_no_gain(summary);
}

}  // namespace tilemf
