// Measures training at several thread counts, ranks and schedulers.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "parallel/evaluate/evaluate.h"

namespace tilemf {

struct ScalingPlan {
  std::vector<Settings> settings;
  std::vector<uint32_t> threads;  // ascending, and at most the current arena's
  uint32_t repeats = 1;
  std::optional<double> target_rmse;
};

struct Spread {
  double median = 0;
  double min = 0;
  double max = 0;
};

Spread spread_of_samples(std::vector<double> samples);

struct MeasuredRun {
  Settings settings;
  uint32_t threads = 0;
  Spread updates_per_second;
  // Both compare with the same settings on the fewest threads.
  double speedup = 0;
  double efficiency = 0;
  double valid_rmse = 0;
  // Training time. Absent without a target, or where half of the repeats miss it.
  std::optional<double> seconds_to_target;
};

// Returns a run for each of the settings, and within that for each thread count. `progress` gets
// the share of the work that is done.
std::vector<MeasuredRun> measure_scaling(const ScalingPlan& plan, const Ratings& ratings,
                                         const TestSet& valid, const Kernels& kernels,
                                         const std::function<void(double)>& progress);

// Rates closer than this are within the noise of a usual machine.
inline constexpr double kWorthMoreThreads = 1.05;

struct ThreadAdvice {
  uint32_t threads = 0;
  uint32_t fastest = 0;  // the count with the highest rate
};

// The fewest threads that come near the highest rate, over all settings. Counts above `cpus` are
// left out, unless there are no others.
ThreadAdvice advise_threads(std::span<const MeasuredRun> runs, uint32_t cpus);

struct SimulatedRun {
  uint32_t threads = 0;
  double speedup = 0;

  double efficiency() const { return speedup / threads; }
};

// What the dsgd schedule allows on these ratings at 4 to 128 threads.
std::vector<SimulatedRun> simulate_scaling(const Ratings& ratings, uint64_t seed);

}  // namespace tilemf
