#include <algorithm>

#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/model_flags.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/json.h"
#include "apps/cli/output/progress.h"
#include "apps/cli/output/shell_word.h"
#include "apps/training/epochs.h"
#include "core/model/search.h"
#include "io/model/model_file.h"
#include "parallel/train/training.h"
#include "parallel/train/tuning.h"

namespace tilemf {
namespace {

constexpr uint32_t kDefaultTrials = 30;
constexpr double kDefaultTuningShare = 0.1;

std::optional<double> last_error(const Trial& trial) {
  if (trial.end == TrialEnd::kDiverged || trial.errors.empty()) return std::nullopt;
  return trial.errors.back();
}

Json trial_json(const Trial& trial) {
  const Json settings = settings_json(trial.settings, trial.errors.size());
  return {{"rank", settings["rank"]},     {"lr", settings["lr"]},
          {"reg", settings["reg"]},       {"valid_rmse", or_null(last_error(trial))},
          {"status", name_of(trial.end)}, {"epochs", trial.errors.size()},
          {"seconds", trial.seconds}};
}

std::string describe_trial(const Trial& trial, const SearchAxes& axes) {
  std::string text = fmt::format("rank {:<4}", trial.settings.rank);
  if (axes.lr) text += fmt::format(" lr {:<7}", trial.settings.lr);
  if (axes.reg) text += fmt::format(" reg {:<7}", trial.settings.user_reg);
  if (const auto error = last_error(trial)) text += fmt::format(" valid RMSE {:.4f} ", *error);
  text += fmt::format(" {:.2f} s", trial.seconds);
  if (trial.leads) return text + "  best so far";
  if (trial.end == TrialEnd::kFinished) return text;
  return fmt::format("{}  {} after {}", text, name_of(trial.end),
                     counted(trial.errors.size(), "epoch"));
}

class Tune : public Command {
 public:
  Tune()
      : Command({"tune",
                 "Search for the best rank, penalty and step; flags that you give stay fixed",
                 "tilemf tune ml-1m.zip --seconds 60 -o movies.model"}) {}

 private:
  void declare(Flags& flags) override {
    flags.argument("DATA", data_, kDataHelp);
    flags.output("-o,--output", "MODEL", output_,
                 "Train the winner on all of DATA, and save it here [nowhere]");
    flags.option("--trials", "N", budget_.trials,
                 fmt::format("The most settings to try [{} without --seconds]", kDefaultTrials));
    flags.option("--seconds", "X", budget_.seconds, "The longest time to search [no limit]");
    const StatedDefaults defaults{.rank = "searched", .step_and_penalty = "searched"};
    declare_model_flags(flags, options_, defaults);
    declare_rank_and_scheduler(flags, options_, defaults);
    validation_.declare(flags, fmt::format("{}", kDefaultTuningShare));
    input_.declare(flags);
    isa_.declare(flags);
  }

  void run() override {
    complete_flags();
    const Kernels& kernels = isa_.kernels();
    const Store ratings = input_.load(data_);
    Json trials = Json::array();
    const Trial best = search(ratings, kernels, trials);
    if (!output_.empty()) refit(best.settings, ratings, kernels);

    const std::string command = train_command_for(best.settings);
    if (json()) {
      return print_json({{"best", trial_json(best)}, {"command", command}, {"trials", trials}});
    }
    print(fmt::format("# valid RMSE {:.4f}, the best of {}\n{}\n", best.errors.back(),
                      counted(trials.size(), "trial"), command));
  }

  // Throws UsageError.
  void complete_flags() {
    validate(options_);
    validation_.validate(data_);
    if (budget_.trials == 0) throw UsageError("--trials 0: give at least 1");
    if (budget_.seconds && *budget_.seconds <= 0) {
      throw UsageError("--seconds {}: give a value above 0", *budget_.seconds);
    }
    if (const SearchAxes axes(options_); !axes.rank && !axes.lr && !axes.reg) {
      throw UsageError("nothing is left to search: {}, or use `tilemf train`",
                       options_.model == ModelKind::kBpmf
                           ? "bpmf has no step and learns its penalties, so drop --rank"
                           : "drop --rank, --lr or the flag that sets the penalty");
    }
    if (!budget_.trials && !budget_.seconds) budget_.trials = kDefaultTrials;
    if (!validation_.given()) validation_.holdout = kDefaultTuningShare;
  }

  Trial search(const Store& ratings, const Kernels& kernels, Json& trials) const {
    const TrainingData data = validation_.prepare(ratings, input_, options_.seed);
    warn_if_foreign(*data.valid(), validation_.source());
    if (!validation_.holdout && data.valid()->count_shared_pairs(data.train()) > 0) {
      log_warning(
          fmt::format("{}: some of its pairs also occur in training, so the search will favour "
                      "settings that overfit",
                      validation_.path));
    }
    if (options_.model == ModelKind::kBpmf) {
      log_info("Searching the rank alone, because bpmf has no step and learns its penalties");
    }
    const ProgressBar bar;
    const Stopwatch watch;
    const auto report = [&](const Trial& trial) {
      trials.push_back(trial_json(trial));
      log_info(fmt::format("trial {:<2}  {}", trials.size(),
                           describe_trial(trial, SearchAxes(options_))));
      const double by_trials =
          budget_.trials ? static_cast<double>(trials.size()) / *budget_.trials : 0;
      const double by_time = budget_.seconds ? watch.seconds() / *budget_.seconds : 0;
      bar.update(std::clamp(by_time, by_trials, 1.0));
    };
    std::optional<Trial> best =
        tune(options_, data.train(), *data.valid(), kernels, budget_, report);
    if (!best) {
      throw Diverged(
          "{}: training diverged in every trial: {}, and check that the ratings' range, {} to {}, "
          "is right",
          data_, options_.lr ? "drop --lr" : "allow more trials", ratings.stats.min,
          ratings.stats.max);
    }
    return *std::move(best);
  }

  void refit(const Settings& settings, const Ratings& ratings, const Kernels& kernels) const {
    log_info(fmt::format("Training on all {} with {}", counted(ratings.size(), "rating"),
                         flags_of(settings)));
    Training training(settings, ratings, kernels, nullptr);
    run_epochs(training);
    save_model(training.model(), ratings, output_);
    log_info(fmt::format("Saved {}", output_));
  }

  // It gives the very model that refit() saves.
  std::string train_command_for(const Settings& settings) const {
    const bool like_a_flag = data_.starts_with('-') && data_ != "-";
    std::string command = fmt::format(
        "tilemf train {} {}", shell_word(like_a_flag ? "./" + data_ : data_), flags_of(settings));
    const auto add = [&](std::string_view flag, const std::string& value) {
      if (!value.empty()) command += fmt::format(" {} {}", flag, shell_word(value));
    };
    add("--columns", input_.text.columns);
    add("--delimiter", input_.text.delimiter);
    add("--encoding", input_.text.encoding);
    if (input_.text.skip_bad_lines) command += " --skip-bad-lines";
    if (isa_.name != IsaFlag().name) add("--isa", isa_.name);
    add("-o", output_);
    return command;
  }

  std::string data_;
  std::string output_;
  TuningBudget budget_;
  TrainOptions options_;
  ValidationFlags validation_;
  InputFlags input_;
  IsaFlag isa_;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<Tune>(); }

}  // namespace tilemf
