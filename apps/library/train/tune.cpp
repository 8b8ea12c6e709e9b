#include "tilemf/tune.h"

#include <algorithm>

#include "apps/library/train/diagnostics.h"
#include "apps/library/train/run.h"
#include "core/families/family.h"
#include "core/model/search.h"
#include "core/wording.h"
#include "parallel/train/tuning.h"

namespace tilemf {
namespace {

bool searches_rank_alone(const ModelOptions& options) {
  const Family& family = family_of(kind_of(options));
  return !family.takes("lr") && !family.takes("reg");
}

void validate(const TuneOptions& plan, const ModelOptions& options) {
  if (plan.trials == 0) throw UsageError("{}: give at least 1", option("trials", 0));
  if (plan.seconds && !(*plan.seconds > 0)) {
    throw UsageError("{}: give a value above 0", option("seconds", *plan.seconds));
  }
  if (SearchAxes(options).any()) return;
  throw UsageError(
      "nothing is left to search: drop {}, or use {}",
      searches_rank_alone(options)
          ? fmt::format("{}, which is all that {} has", option("rank"), name_of(kind_of(options)))
          : fmt::format("{}, {} or what sets the regularization", option("rank"), option("lr")),
      operation("train"));
}

// Returns the best settings, and adds the trials and the baselines to `result`.
Settings search(const Data& data, const FeatureTables& tables, const ModelOptions& options,
                const TuneOptions& plan, const ValidationSource& validation, Tuning& result,
                Call& call) {
  TrainingData parts =
      load_training_data(data, validation, options.seed.value_or(kDefaultSeed), call);
  parts.features = tables.match(parts.train);
  const TestSet valid = parts.match_valid().value();
  check_ratings(parts.train.stats, kind_of(options), call);
  check_validation(valid, validation, parts.train, nullptr, call);
  if (searches_rank_alone(options)) {
    call.note(fmt::format(
        "Searching the rank alone, because {} has no learning rate or regularization to set",
        name_of(kind_of(options))));
  }

  const Settings first = choose_settings(options, parts.train);
  const SeenItems seen = parts.seen();
  const Validator validator =
      validator_for(valid, plan.metric, seen, parts.train.stats, first, call);
  TuningBudget budget{plan.trials, plan.seconds, call.memory()};
  if (!budget.trials && !budget.seconds) budget.trials = TuneOptions::kDefaultTrials;
  const Stopwatch watch;
  call.observer().on_progress(0);
  const auto report = [&](const Trial& trial) {
    parts.check_unchanged();
    call.observer().on_trial(result.trials.emplace_back(trial));
    if (trial.leads) result.best = trial;
    const double by_trials =
        budget.trials ? static_cast<double>(result.trials.size()) / *budget.trials : 0;
    const double share =
        std::max(by_trials, budget.seconds ? watch.seconds() / *budget.seconds : 0);
    if (share < 1) call.observer().on_progress(share);
  };
  const std::optional<Settings> best =
      run_trials(options, parts.train, parts.features, validator, call.kernels(), budget, report);
  call.observer().on_progress(1);
  if (best) {
    const Factors items(*parts.train.items.ids, parts.train.items.counts, 1);
    result.baselines = baselines_for(parts, validator, items, call.kernels());
    diagnose(result, parts.train.stats, call);
    return *best;
  }
  throw Diverged(
      "{}: training diverged in every trial: {}, and check that the ratings' range, {} to {}, is "
      "right",
      name_of(data), options.lr ? "drop " + option("lr") : "give fewer options",
      parts.train.stats.min, parts.train.stats.max);
}

}  // namespace

Tuning tune(const Data& data, const ModelOptions& given, const TuneOptions& plan,
            const Context& context) {
  Call call(context);
  ValidationSource validation{plan.valid, plan.holdout};
  validate(given);
  validation.validate(data);
  validation_metric(plan.metric, given);
  validate(plan, given);
  if (!validation.given()) validation.holdout = TuneOptions::kDefaultHoldout;
  return call.run([&] {
    TrainingData all{load(data, call)};
    ModelOptions options = given;
    settle_model(options, all.train.stats, name_of(data));
    FeatureTables::validate(plan.features, kind_of(options));
    const FeatureTables tables(plan.features, call);
    tables.check(all.features = tables.match(all.train), call);
    Tuning result;
    const Settings best = search(Dataset({all.train, name_of(data)}), tables, options, plan,
                                 validation, result, call);
    if (plan.refit) {
      call.note(fmt::format("Training on all {} with {}", counted(all.train.size(), "rating"),
                            describe(result.best.settings).marked()));
      result.model = run_training({best, !options.lr, all}, call).model;
    }
    result.warnings = call.warnings();
    return result;
  });
}

}  // namespace tilemf
