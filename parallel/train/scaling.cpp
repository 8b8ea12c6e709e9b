#include "parallel/train/scaling.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "parallel/learners/sgd/sgd_learner.h"
#include "parallel/runtime/threads.h"
#include "parallel/schedule/schedule.h"
#include "parallel/train/training.h"

namespace tilemf {
namespace {

// One entry a repeat.
struct RunSamples {
  std::vector<double> rates;
  std::vector<double> errors;
  std::vector<double> target_seconds;  // infinite for a miss
};

void measure_once(Settings& settings, const Ratings& ratings, const TestSet& valid,
                  const Kernels& kernels, std::optional<double> target, RunSamples& samples) {
  Training training({settings, ratings, kernels});
  const auto error = [&] { return valid.evaluate(training.model(), kernels).rmse(); };
  double reached = HUGE_VAL;
  while (!training.done()) {
    training.run_epoch();
    if (target && std::isinf(reached) && error() <= *target) reached = training.seconds();
  }
  settings = training.settings();  // the learner may have started again with others
  samples.rates.push_back(static_cast<double>(training.updates()) / training.seconds());
  samples.errors.push_back(error());
  samples.target_seconds.push_back(reached);
}

}  // namespace

Spread spread_of_samples(std::vector<double> samples) {
  std::ranges::sort(samples);
  const double median = (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
  return {median, samples.front(), samples.back()};
}

std::vector<MeasuredRun> measure_scaling(const ScalingPlan& plan, const Ratings& ratings,
                                         const TestSet& valid, const Kernels& kernels,
                                         const std::function<void(double)>& progress) {
  std::vector<MeasuredRun> runs;
  double work = 0;
  for (const Settings& settings : plan.settings) {
    for (const uint32_t threads : plan.threads) {
      runs.push_back({settings, threads, {}, 0, 0, 0, {}});
      work += 1.0 * plan.repeats * stride_for(settings.rank) / threads;
    }
  }

  // The warm-up starts every thread, and brings the ratings into memory.
  with_threads(plan.threads.back(), [&] {
    Training({plan.settings.front(), ratings, kernels}).run_epoch();
  });
  // The runs take turns, so that a slow spell of the machine falls on all of them.
  std::vector<RunSamples> samples(runs.size());
  double done = 0;
  for (size_t turn = 0; turn < plan.repeats * runs.size(); ++turn) {
    const size_t at = turn % runs.size();
    with_threads(runs[at].threads, [&] {
      measure_once(runs[at].settings, ratings, valid, kernels, plan.target_rmse, samples[at]);
    });
    done += 1.0 * stride_for(runs[at].settings.rank) / runs[at].threads;
    progress(std::min(1.0, done / work));
  }

  for (size_t at = 0; at < runs.size(); ++at) {
    MeasuredRun& run = runs[at];
    run.updates_per_second = spread_of_samples(samples[at].rates);
    const MeasuredRun& base = runs[at - at % plan.threads.size()];
    run.speedup = run.updates_per_second.median / base.updates_per_second.median;
    run.efficiency = run.speedup * base.threads / run.threads;
    run.valid_rmse = spread_of_samples(samples[at].errors).median;
    const double seconds = spread_of_samples(samples[at].target_seconds).median;
    if (std::isfinite(seconds)) run.seconds_to_target = seconds;
  }
  return runs;
}

ThreadAdvice advise_threads(std::span<const MeasuredRun> runs, uint32_t cpus) {
  std::map<uint32_t, double> speedups;  // summed over the settings
  for (const MeasuredRun& run : runs) speedups[run.threads] += run.speedup;
  speedups.erase(speedups.upper_bound(std::max(cpus, speedups.begin()->first)), speedups.end());
  const auto fastest = std::ranges::max_element(speedups, {}, [](auto& s) { return s.second; });
  const auto enough = std::ranges::find_if(
      speedups, [&](auto& s) { return s.second * kWorthMoreThreads >= fastest->second; });
  return {enough->first, fastest->first};
}

std::vector<SimulatedRun> simulate_scaling(const Ratings& ratings, uint64_t seed) {
  constexpr uint32_t kEpochs = 5;
  std::vector<SimulatedRun> runs;
  for (uint32_t threads = 4; threads <= 128; threads *= 2) {
    double time = 0;
    for (uint32_t epoch = 0; epoch < kEpochs; ++epoch) {
      time += 1 / simulate_speedup(plan_epoch(ratings, seed, epoch), ratings,
                                   useful_threads(ratings, threads));
    }
    runs.push_back({threads, kEpochs / time});
  }
  return runs;
}

}  // namespace tilemf
