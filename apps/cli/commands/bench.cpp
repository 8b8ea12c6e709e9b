#include <algorithm>
#include <fstream>

#include "apps/cli/commands/commands.h"
#include "apps/cli/flags/model_flags.h"
#include "apps/cli/flags/outputs.h"
#include "apps/cli/output/bench_report.h"
#include "apps/cli/output/console.h"
#include "apps/cli/output/progress.h"
#include "io/file/output_file.h"
#include "parallel/learners/sgd/sgd_learner.h"
#include "parallel/runtime/budget.h"

namespace tilemf {
namespace {

std::string cpu_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "an unnamed CPU";  // Arm kernels give only part numbers
}

// The listed values without repeats, or one empty value that leaves the choice to the data.
template <class T>
std::vector<std::optional<T>> listed_or_default(const std::vector<T>& values) {
  std::vector<std::optional<T>> distinct;
  for (const T& value : values) {
    if (std::find(distinct.begin(), distinct.end(), value) == distinct.end())
      distinct.emplace_back(value);
  }
  if (distinct.empty()) distinct.emplace_back();
  return distinct;
}

class Bench : public Command {
 public:
  Bench()
      : Command({"bench", "Measure throughput and scaling, and recommend a thread count",
                 "tilemf bench ml-25m.store --threads 1,2,4,8 --rank 32,128 --plot scaling.svg"}) {}

 private:
  static constexpr uint32_t kEpochs = 10;
  static constexpr double kHoldout = 0.1;
  static constexpr uint32_t kMaxRepeats = 1000;

  void declare(Flags& flags) override {
    flags.argument("DATA", data_, kDataHelp);
    flags.option("--rank", "K,...", ranks_, fmt::format("Ranks to measure [{}]", kDefaultRank));
    flags.option("--scheduler", "NAME,...", schedulers_, "Schedulers to measure [dsgd,hogwild]");
    flags.option("--repeats", "N", repeats_, "Runs of each [3, or up to 15 on small data]");
    flags.option("--target-rmse", "X", target_rmse_, "Time the way to this validation RMSE");
    flags.output("--plot", "FILE.svg", plot_, "Where to draw the scaling [nowhere]");
    declare_model_flags(flags, options_, {.epochs = std::to_string(kEpochs)});
    validation_.declare(flags, fmt::format("{}", kHoldout));
    input_.declare(flags);
    isa_.declare(flags);
  }

  void declare_threads(Flags& flags) override {
    flags.option("--threads", "N,...", thread_counts_, "Counts to measure [1,2,4,... usable CPUs]");
  }

  // Loading takes every CPU, whatever is measured.
  uint32_t threads() const override { return std::max(usable_cpus(), thread_counts().back()); }

  std::vector<uint32_t> thread_counts() const {
    std::vector<uint32_t> counts = thread_counts_;
    if (counts.empty()) {
      counts.push_back(usable_cpus());
      for (uint32_t count = 1; count < counts.front(); count *= 2) counts.push_back(count);
    }
    std::ranges::for_each(counts, validate_threads);
    std::ranges::sort(counts);
    counts.erase(std::unique(counts.begin(), counts.end()), counts.end());
    return counts;
  }

  bool has_schedule() const { return options_.model != ModelKind::kBpmf; }

  std::vector<TrainOptions> swept_options() const {
    const bool both = schedulers_.empty() && has_schedule();
    std::vector<TrainOptions> swept;
    for (const auto& rank : listed_or_default(ranks_)) {
      for (const auto& scheduler : listed_or_default(
               both ? std::vector{Scheduler::kDsgd, Scheduler::kHogwild} : schedulers_)) {
        TrainOptions& options = swept.emplace_back(options_);
        options.rank = rank;
        options.scheduler = scheduler;
        options.epochs = options_.epochs.value_or(kEpochs);
        validate(options);
      }
    }
    return swept;
  }

  void run() override {
    const std::vector<TrainOptions> swept = swept_options();
    if (repeats_ && (*repeats_ < 1 || *repeats_ > kMaxRepeats)) {
      throw UsageError("--repeats {}: give a value from 1 to {}", *repeats_, kMaxRepeats);
    }
    if (target_rmse_ && *target_rmse_ <= 0) {
      throw UsageError("--target-rmse {}: give a value above 0", *target_rmse_);
    }
    check_plot_name(plot_);
    if (!validation_.given()) validation_.holdout = kHoldout;
    validation_.validate(data_);
    const Kernels& kernels = isa_.kernels();
    const TrainingData data = validation_.prepare(input_.load(data_), input_, options_.seed);

    // Short runs are noisy, and cheap to repeat.
    const uint64_t affordable = 300'000'000 / (data.train().size() * *swept.front().epochs);
    SweepPlan plan{{},
                   thread_counts(),
                   repeats_.value_or(std::clamp<uint64_t>(affordable, 3, 15)),
                   target_rmse_};
    for (const TrainOptions& options : swept) {
      plan.settings.push_back(choose_settings(options, data.train()));
    }

    BenchReport report{cpu_name(), kernels.isa, usable_cpus(), data.train().size(), plan, {}, {}};
    {
      const ProgressBar bar;
      report.runs = sweep(plan, data.train(), *data.valid(), kernels,
                          [&](double share) { bar.update(share); });
    }
    if (has_schedule()) {
      report.simulation = simulate_scaling(data.train(), options_.seed);
      report.useful_threads = useful_threads(data.train(), kMaxThreads);
    }

    if (!plot_.empty()) {
      OutputFile file(plot_);
      file.write(bench_svg(report));
      file.publish();
    }
    if (json()) return print_json(bench_json(report));
    print(bench_table(report));
  }

  std::string data_;
  std::string plot_;
  std::vector<uint32_t> thread_counts_;
  std::vector<uint32_t> ranks_;
  std::vector<Scheduler> schedulers_;
  std::optional<uint32_t> repeats_;
  std::optional<double> target_rmse_;
  TrainOptions options_;
  ValidationFlags validation_;
  InputFlags input_;
  IsaFlag isa_;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<Bench>(); }

}  // namespace tilemf
