#pragma once

#include "apps/library/train/checkpoints.h"
#include "apps/library/train/training_data.h"
#include "parallel/train/warm_start.h"
#include "tilemf/fit.h"

namespace tilemf {

// A run whose settings are chosen, and whose inputs are loaded and checked.
struct RunPlan {
  Settings settings;
  bool may_lower_rate;  // the learning rate is not the user's
  const TrainingData& data;
  const TestSet* valid = nullptr;  // the validation ratings, matched to the model's rows
  uint32_t patience = 0;
  WarmStart* warm_start = nullptr;  // it gives up its seen items to the new model
  std::optional<Metric> metric{};
  std::optional<Resumption> resumed{};
  std::optional<CheckpointSaver> saver{};
};

struct FinishedRun {
  Model model;
  RunReport report;
};

// For the metric that is given, or the model's usual one. It tells the observer of a sample.
Validator validator_for(const TestSet& valid, const std::optional<Metric>& metric,
                        const SeenItems& seen, const RatingStats& trained, const Settings& settings,
                        const Call& call);

// What simple rules score, the strongest first. `items` are those of the validator's models.
std::vector<Baseline> baselines_for(const TrainingData& data, const Validator& validator,
                                    const Factors& items, const Kernels& kernels);

// Throws UsageError for a patience of 0.
void validate_patience(std::optional<uint32_t> patience);

// Tells the observer what a run will use.
void announce(const Settings& settings, const Ratings& ratings, const Call& call);

// As in parallel/train/restart.h, and tells the observer of each restart.
double with_restarts(std::span<Settings> settings, Call& call,
                     const std::function<void()>& attempt);

// Trains to the end, or until the observer stops it. It may throw Restart.
FinishedRun run_once(RunPlan& plan, Call& call);

// The same, but it starts again by itself.
FinishedRun run_training(RunPlan plan, Call& call);

}  // namespace tilemf
