#include "apps/library/train/diagnostics.h"

#include <cmath>

#include "apps/library/serve/model.h"
#include "core/families/family.h"
#include "core/wording.h"

namespace tilemf {
namespace {

void warn_of_outlier(const RatingStats& stats, Call& call) {
  constexpr double kFar = 20;
  const float rating = stats.max - stats.mean > stats.mean - stats.min ? stats.max : stats.min;
  if (stats.deviation == 0 || std::abs(rating - stats.mean) < kFar * stats.deviation) return;
  call.warn(fmt::format(
      "the rating {} lies {:.0f} standard deviations from the mean, and forces a low default "
      "learning rate: correct it if it is a mistake, and train on logarithms if these are counts",
      rating, std::abs(rating - stats.mean) / stats.deviation));
}

void warn_of_no_gain(const RunReport& report, const Family& family, Call& call) {
  const Outcome& outcome = report.outcome;
  const Scores& scores = outcome.scores;
  const double rmse = (scores.valid.empty() ? scores.train : scores.valid).front().value;
  const double by_mean = outcome.baselines.empty() ? report.data.stats.deviation
                                                   : outcome.baselines.back().score.value;
  constexpr double kLeastGain = 0.005;
  if (by_mean == 0 || rmse < (1 - kLeastGain) * by_mean) return;
  call.warn(
      fmt::format("the model's RMSE of {:.4g} is hardly or no better than the mean's {:.4g}: try "
                  "{}more {}, or {}",
                  rmse, by_mean, family.has_biases() ? "" : option("model", "biased") + ", ",
                  option("epochs"), operation("tune")));
}

}  // namespace

void check_validation(const TestSet& valid, const ValidationSource& source, const Ratings& train,
                      const WarmStart* warm_start, Call& call) {
  warn_if_foreign(valid, source.name(), call);
  if (source.valid) {
    warn_if_off_scale(valid.ratings().stats,
                      warm_start != nullptr ? warm_start->stats() : train.stats, source.name(),
                      call);
  }
  if (warm_start == nullptr && source.holdout) return;
  const uint64_t shared = warm_start != nullptr ? valid.count_seen_pairs(warm_start->seen())
                                                : valid.count_seen_pairs(SeenItems(train));
  if (shared == 0) return;
  call.warn(fmt::format(
      "{}: {} of {} validation pairs also occur in training{}, so the validation error is too low, "
      "and favours settings that overfit",
      source.name(), grouped(shared), grouped(valid.ratings().size()),
      warm_start != nullptr ? ", now or in the old model's" : ""));
}

void diagnose(const RunReport& report, Call& call) {
  constexpr uint64_t kEnoughToJudge = 1000;
  if (report.stopped || report.data.stats.ratings < kEnoughToJudge) return;
  const Family& family = family_of(kind_of(report.settings));
  if (family.takes("lr")) warn_of_outlier(report.data.stats, call);
  warn_of_no_gain(report, family, call);
}

}  // namespace tilemf
