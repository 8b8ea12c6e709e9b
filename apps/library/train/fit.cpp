#include "tilemf/fit.h"

#include "apps/library/program/cluster.h"
#include "apps/library/train/cluster_checks.h"
#include "apps/library/train/diagnostics.h"
#include "apps/library/train/old_model.h"
#include "apps/library/train/pilot.h"
#include "apps/library/train/run.h"
#include "core/families/family.h"
#include "io/file/output_file.h"

namespace tilemf {
namespace {

// One fit, from its options to its result.
class Fit {
 public:
  // Checks and completes the options, and reads no ratings.
  Fit(const Data& data, ModelOptions options, FitOptions run, Call& call)
      : source_(data),
        may_lower_rate_(!options.lr),
        options_(options),
        run_(std::move(run)),
        call_(call),
        validation_{run_.valid, run_.holdout} {
    validation_.validate(data);
    validate_patience(run_.patience);
    if ((run_.patience || run_.metric) && !validation_.given()) {
      throw UsageError("{} needs validation ratings: add {} or {}",
                       option(run_.patience ? "patience" : "metric"), option("valid"),
                       option("holdout"));
    }
    if (run_.features.any() && run_.warm_start) {
      throw UsageError("{} takes no features: train on all ratings without it",
                       option("warm_start"));
    }
    if (!run_.resume.empty()) {
      resumed_.emplace(run_.resume)
          .require_start(run_.warm_start ? &run_.warm_start->state().model : nullptr);
      resumed_->complete(options_, run_, call);
    }
    if (run_.warm_start) adopt_shape(run_.warm_start->state(), options_);
    validate(options_);
    validation_metric(run_.metric, options_);
    if (options_.model) FeatureTables::validate(run_.features, kind_of(options_));
    refuse_unshared(data, options_, run_, call);
    if (!run_.checkpoint.empty() && leads(call)) check_writable(run_.checkpoint);
  }

  FitResult run() && {
    TrainingData data =
        load_training_data(source_, validation_, options_.seed.value_or(kDefaultSeed), call_);
    require_same_data(data, name_of(source_), call_);
    settle_model(options_, data.train.stats, name_of(source_));
    refuse_unshared(source_, options_, run_, call_);
    FeatureTables::validate(run_.features, kind_of(options_));
    const FeatureTables tables(run_.features, call_);
    tables.check(data.features = tables.match(data.train), call_);
    if (run_.warm_start) {
      warm_start_.emplace(match_old_model(run_.warm_start->state(), data.train, source_, call_));
    }
    const std::optional<TestSet> valid =
        warm_start_ ? data.match_valid(warm_start_->user_ids(), warm_start_->item_ids())
                    : data.match_valid();
    const Stopwatch choosing;
    const Settings settings = settings_for(data.train);
    const double pilot_seconds = choosing.seconds();
    RunPlan plan{settings,
                 may_lower_rate_,
                 data,
                 valid ? &*valid : nullptr,
                 run_.patience.value_or(0),
                 warm_start_ ? &*warm_start_ : nullptr,
                 run_.metric};
    if (leads(call_))
      check_ratings(warm_start_ ? warm_start_->stats() : data.train.stats, kind_of(options_),
                    call_);
    if (valid && leads(call_))
      check_validation(*valid, validation_, data.train, plan.warm_start, call_);
    add_checkpoints(plan, tables);
    const double load_seconds = loading_.seconds() - pilot_seconds;

    announce(plan.settings, data.train, call_);
    auto [model, report] = run_training(std::move(plan), call_);
    report.load_seconds = load_seconds;
    report.pilot_seconds = pilot_seconds;
    if (leads(call_)) diagnose(report, data.train, warm_start_.has_value(), call_);
    return {std::move(model), std::move(report), call_.warnings()};
  }

 private:
  Settings settings_for(const Store& ratings) const {
    const bool is_small_update = warm_start_ && warm_start_->is_small_update();
    const Settings settings =
        warm_start_ ? family_of(kind_of(options_))
                          .choose_warm_settings(options_, ratings, warm_start_->old().settings,
                                                is_small_update)
                    : choose_settings(options_, ratings);
    if (resumed_ || is_small_update) return settings;
    return with_piloted_reg(settings, options_, ratings, call_);
  }

  // A resumed run takes its settings from its checkpoint.
  void add_checkpoints(RunPlan& plan, const FeatureTables& features) {
    RunInputs inputs;
    if (leads(call_) && (resumed_ || !run_.checkpoint.empty())) {
      inputs = {fingerprint(plan.data.train) ^ features.fingerprint(),
                plan.data.valid ? fingerprint(*plan.data.valid) : 0,
                warm_start_ ? fingerprint(warm_start_->old()) : 0};
    }
    if (call_.cluster() != nullptr) inputs = call_.cluster()->collect(inputs).front();
    if (resumed_) plan.settings = resumed_->settings(options_, plan.settings, inputs);
    require_same_run(plan.settings, run_, resumed_ ? &resumed_->run() : nullptr, call_);
    plan.resumed = std::move(resumed_);
    if (run_.checkpoint.empty()) return;
    plan.saver.emplace(
        run_.checkpoint,
        RunRecord{plan.settings, plan.patience, call_.kernels().isa, inputs, {}, {}});
  }

  Stopwatch loading_;
  const Data& source_;
  bool may_lower_rate_;
  ModelOptions options_;
  FitOptions run_;
  Call& call_;
  ValidationSource validation_;
  std::optional<Resumption> resumed_;
  std::optional<WarmStart> warm_start_;
};

}  // namespace

FitResult fit_on(Cluster* cluster, const Data& data, const ModelOptions& options,
                 const FitOptions& run, const Context& context) {
  Call call(context, cluster);
  return call.run([&] { return Fit(data, options, run, call).run(); });
}

FitResult fit(const Data& data, const ModelOptions& options, const FitOptions& run,
              const Context& context) {
  return fit_on(nullptr, data, options, run, context);
}

}  // namespace tilemf
