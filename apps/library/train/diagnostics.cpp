#include "apps/library/train/diagnostics.h"

#include <cmath>

#include "apps/library/serve/model.h"
#include "apps/library/train/advice.h"
#include "core/families/family.h"
#include "core/wording.h"

namespace tilemf {
namespace {

constexpr uint64_t kEnoughToJudge = 1000;

void warn_of_outlier(const RatingStats& stats, Call& call) {
  constexpr double kFar = 20;
  const float rating = stats.max - stats.mean > stats.mean - stats.min ? stats.max : stats.min;
  if (stats.deviation == 0 || std::abs(rating - stats.mean) < kFar * stats.deviation) return;
  call.warn(fmt::format(
      "the rating {} lies {:.0f} standard deviations from the mean, and forces a low default "
      "learning rate: correct it if it is a mistake, and if these are counts, train on their "
      "logarithms or make lists with {}",
      rating, std::abs(rating - stats.mean) / stats.deviation, option("model", "als")));
}

// In words, the baseline that a model with this error does not beat.
std::optional<std::string> shortfall(double rmse, std::span<const Baseline> baselines) {
  constexpr double kLeastGain = 0.005;
  const double by_mean = baselines.back().score.value;
  const double by_biases = baselines.front().score.value;
  if (by_mean == 0) return std::nullopt;
  if (rmse >= (1 - kLeastGain) * by_mean) {
    return fmt::format("RMSE of {:.5g} is hardly or no better than the mean's {:.5g}", rmse,
                       by_mean);
  }
  if (rmse <= by_biases) return std::nullopt;
  return fmt::format("RMSE of {:.5g} is worse than the {:.5g} of biases alone", rmse, by_biases);
}

// For a metric other than RMSE.
void warn_if_behind(const Score& score, const Baseline& baseline, ModelKind model,
                    std::string_view whose, Call& call) {
  if (score.loss() < baseline.score.loss()) return;
  const bool wrong_kind = score.metric.judges_lists() && !family_of(model).ranks();
  call.warn(fmt::format(
      "{} {} of {:.4g} is no better than the {:.4g} of {}: {}", whose, score.metric.name(),
      score.value, baseline.score.value,
      score.metric.judges_lists() ? "the most popular items" : "biases alone",
      wrong_kind ? "for lists, give " + option("model", "als")
                 : fmt::format("leave the settings to their defaults or to {}, and check {}",
                               operation("tune"), option("columns"))));
}

// The default regularization takes most of the ratings' spread for noise.
void hint_at_low_noise(double rmse, const RunReport& report, const Ratings& train, Call& call) {
  constexpr double kLowNoise = 0.4;
  const ModelOptions& used = report.settings;
  if (!used.reg || rmse >= kLowNoise * train.stats.deviation) return;
  const ModelOptions shape{
      .model = used.model, .link = used.link, .epochs = used.epochs, .lr_decay = used.lr_decay};
  if (used.reg != choose_settings(shape, train).user_reg) return;
  const std::string hint = fmt::format(
      "the model's RMSE is only {:.2f} of the ratings' deviation, and the default regularization "
      "is for noisier ratings: {} may find a much lower error",
      rmse / train.stats.deviation, operation("tune"));
  // A low training error alone is weaker evidence.
  if (report.outcome.scores.valid.empty()) return call.note("Note: " + hint);
  call.warn(hint);
}

void check_ratings(const RatingStats& stats, ModelKind model, Call& call) {
  if (stats.min != stats.max || family_of(model).ranks()) return;
  call.warn(fmt::format(
      "every rating is {}, and equal ratings teach a rating model nothing, so its lists will be "
      "noise: check {}, or if these are clicks or purchases, give {}",
      stats.min, option("columns"), option("model", "als")));
}

}  // namespace

void check_problem(const Problem& problem, const ValidationSource& source, Call& call) {
  check_ratings(problem.stats(), kind_of(problem.options), call);
  if (!problem.test_set) return;
  const TestSet& valid = *problem.test_set;
  warn_if_foreign(valid, source.name(), call);
  if (source.valid && valid.ratings().stats.has_values && problem.train.stats.has_values) {
    warn_if_off_scale(valid.ratings().stats, problem.stats(), source.name(), call);
  }
  if (!problem.warm_start && source.holdout) return;
  const uint64_t shared = valid.count_trained_pairs(problem.history);
  if (shared == 0) return;
  // A repeat purchase is no leak for lists, which never count it as a hit.
  if (family_of(kind_of(problem.options)).ranks()) {
    return call.note(fmt::format(
        "  {} of the validation pairs repeat training pairs, and are not judged", grouped(shared)));
  }
  call.warn(fmt::format(
      "{}: {} of {} validation pairs also occur in training{}, so the validation error is too low, "
      "and favours settings that overfit",
      source.name(), grouped(shared), grouped(valid.ratings().size()),
      problem.warm_start ? ", now or in the old model's" : ""));
}

void diagnose(const RunReport& report, const Problem& problem, Call& call) {
  const Ratings& train = problem.train;
  const bool is_warm = problem.warm_start.has_value();
  if (!call.cluster().is_first() || report.stopped || train.size() < kEnoughToJudge) return;
  const Family& family = family_of(kind_of(report.settings));
  const bool by_squares = report.settings.loss.value_or(Loss::kSquared) == Loss::kSquared;
  if (family.takes("lr") && !family.ranks() && by_squares) warn_of_outlier(train.stats, call);
  const Scores& scores = report.outcome.scores;
  const Score score = (scores.valid.empty() ? scores.train : scores.valid).front();
  std::vector<Baseline> baselines = report.outcome.baselines;
  if (score.metric != Metric{} || !by_squares) {
    if (!baselines.empty())
      warn_if_behind(score, baselines.front(), kind_of(report.settings), "the model's", call);
    return;
  }
  if (baselines.empty()) baselines.push_back({"mean", {score.metric, train.stats.deviation}});
  if (const std::optional<std::string> loss = shortfall(score.value, baselines)) {
    call.warn(fmt::format("the model's {}{}", *loss,
                          is_warm ? advice_for_warm_start() : advice_for(report, train)));
  } else if (!is_warm) {
    hint_at_low_noise(score.value, report, train, call);
  }
}

void diagnose(const Tuning& search, const RatingStats& stats, Call& call) {
  if (stats.ratings < kEnoughToJudge) return;
  if (const Score& score = search.best.scores.back(); score.metric != Metric{}) {
    return warn_if_behind(score, search.baselines.front(), kind_of(search.best.settings),
                          "the best trial's", call);
  }
  if (const std::optional<std::string> loss =
          shortfall(search.best.scores.back().value, search.baselines)) {
    call.warn(fmt::format("the best trial's {}{}", *loss, advice_for(search)));
  }
}

}  // namespace tilemf
