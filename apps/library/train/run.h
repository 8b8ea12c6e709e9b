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
  std::optional<Resumption> resumed{};
  std::optional<CheckpointSaver> saver{};
};

struct FinishedRun {
  Model model;
  RunReport report;
};

// `valid` is matched to the rows of `train`.
std::vector<Baseline> baselines_for(const Ratings& train, const TestSet& valid,
                                    const Kernels& kernels);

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
