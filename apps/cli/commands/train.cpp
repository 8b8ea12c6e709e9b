#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/outputs.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/summary.h"
#include "apps/cli/plot/history_plot.h"
#include "apps/cli/process/job.h"
#include "apps/training/checkpoints.h"
#include "apps/training/doubts.h"
#include "apps/training/epochs.h"
#include "apps/training/folds.h"
#include "apps/training/old_model.h"
#include "apps/training/ranks.h"
#include "apps/training/run_flags.h"
#include "parallel/learners/sgd/sgd_learner.h"
#include "parallel/runtime/threads.h"

namespace tilemf {
namespace {

class Train : public Command {
 public:
  Train()
      : Command({"train", "Train a model, and save it when asked",
                 "tilemf train ml-25m.zip --holdout 0.1 -o movies.model"}) {}

 private:
  void declare(Flags& flags) override {
    flags.argument("DATA", data_, kDataHelp);
    flags.output("-o,--output", "MODEL", output_, "Where to save the model [nowhere]",
                 "--warm-start");
    flags.output("--plot", "FILE.svg", plot_, "Where to draw the error by epoch [nowhere]");
    const StatedDefaults defaults{.epochs = "30; 10 with --warm-start; 200 for bpmf"};
    declare_model_flags(flags, options_, defaults);
    declare_rank_and_scheduler(flags, options_, defaults);
    run_.declare(flags);
    input_.declare(flags);
    isa_.declare(flags);
  }

  void run() override {
    run_.validate(parsed(), data_);
    check_plot_name(plot_);
    const Stopwatch loading;
    refuse_unshared(run_, data_, options_.model);
    if (!run_.warm_start.empty()) old_.emplace(run_.warm_start).complete(options_, parsed());
    if (!run_.resume.empty()) {
      resumed_.emplace(run_.resume, parsed()).complete(options_, run_.patience, isa_);
      refuse_unshared(run_, data_, options_.model);
    }
    validate(options_);
    const Kernels& kernels = isa_.kernels();

    const TrainingData data = load_in_every_rank(data_, run_.validation, input_, options_.seed);
    require_same_data(data, data_);
    const RunOptions extras{run_.patience, old_ ? &old_->match(data) : nullptr, job_cluster()};
    if (leads_job()) check_validation(data, extras.warm_start);
    Settings settings =
        old_ ? old_->settings_for(options_, data.train()) : choose_settings(options_, data.train());
    if (leads_job() && (resumed_ || !run_.checkpoint.empty())) inputs_ = inputs_of(data);
    if (extras.cluster != nullptr) inputs_ = extras.cluster->collect(inputs_).front();
    if (resumed_) settings = resumed_->settings(settings, inputs_);
    require_same_run(settings, run_, resumed_ ? &resumed_->run() : nullptr);
    const double load_seconds = loading.seconds();

    log_info(fmt::format(
        "Training on {}{} ({}) with {}",
        extras.cluster != nullptr ? fmt::format("{} MPI ranks of ", extras.cluster->size()) : "",
        counted(arena_threads(), "thread"), kernels.isa, flags_of(settings)));
    if (const uint32_t useful = useful_threads(data.train(), arena_threads());
        useful < arena_threads() && settings.model != ModelKind::kBpmf) {
      log_info(fmt::format("  these ratings keep only {} busy", counted(useful, "thread")));
    }
    RunSummary summary =
        run_.folds ? train_folds(settings, data, extras) : train(settings, data, extras);
    if (!leads_job()) return;
    summary.load_seconds += load_seconds;
    if (!plot_.empty()) plot_history(summary, plot_);
    warn_of_doubts(summary);
    print_summary(summary, json());
  }

  RunSummary train(const Settings& settings, const TrainingData& data, const RunOptions& extras) {
    const Kernels& kernels = isa_.kernels();
    Training training(settings, data.train(), kernels, old_ ? old_->valid() : data.valid(), extras);
    if (resumed_) resumed_->restore(training);
    resumed_.reset();  // or its file would take up the disk until the end
    CheckpointSaver saver(run_.checkpoint,
                          {settings, extras.patience, std::string(kernels.isa), inputs_, {}, {}});
    run_epochs(training, run_.checkpoint.empty() ? nullptr : &saver);
    if (!leads_job()) return {};

    const double save_seconds = output_.empty() ? 0 : save(training.model(), data, extras);
    RunSummary summary = summary_of(training, data.train(), data.valid(), kernels);
    summary.save_seconds = save_seconds;
    return summary;
  }

  RunSummary train_folds(const Settings& settings, const TrainingData& data,
                         const RunOptions& extras) {
    RunSummary summary =
        cross_validate(settings, data.train(), isa_.kernels(), run_.folds.value_or(0), extras);
    if (output_.empty()) return summary;
    log_info("Training on all ratings");
    summary.save_seconds = train(settings, data, extras).save_seconds;
    return summary;
  }

  // Returns the seconds that it took.
  double save(const Model& model, const TrainingData& data, const RunOptions& extras) const {
    const Stopwatch saving;
    if (extras.warm_start != nullptr) {
      save_model(model, extras.warm_start->rated(), output_);
    } else {
      save_model(model, data.train(), output_);
    }
    log_info(fmt::format("Saved {}", output_));
    return saving.seconds();
  }

  RunInputs inputs_of(const TrainingData& data) const {
    return {fingerprint(data.train()),
            data.valid() != nullptr ? fingerprint(data.valid()->ratings()) : 0,
            old_ ? fingerprint(old_->model()) : 0};
  }

  void check_validation(const TrainingData& data, const WarmStart* warm) const {
    const TestSet* const valid = old_ ? old_->valid() : data.valid();
    if (valid == nullptr) return;
    warn_if_foreign(*valid, run_.validation.source());
    if (warm == nullptr && run_.validation.holdout) return;
    const uint64_t shared = warm != nullptr ? warm->count_shared_pairs(*valid)
                                            : valid->count_shared_pairs(data.train());
    if (shared == 0) return;
    log_warning(fmt::format(
        "{}: {} of {} validation pairs also occur in training{}, so the validation error is too "
        "low",
        run_.validation.source(), grouped(shared), grouped(valid->ratings().size()),
        warm != nullptr ? ", now or in the old model's" : ""));
  }

  std::string data_;
  std::string output_;
  std::string plot_;
  TrainOptions options_;
  RunFlags run_;
  InputFlags input_;
  IsaFlag isa_;

  std::optional<OldModel> old_;
  std::optional<Resumption> resumed_;
  RunInputs inputs_;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<Train>(); }

}  // namespace tilemf
