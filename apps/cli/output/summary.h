#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "parallel/evaluate/baselines.h"
#include "parallel/train/training.h"

namespace tilemf {

// How the model that a run kept has done.
struct RunScores {
  size_t epoch = 0;
  EpochErrors errors;
  std::optional<Baselines> baselines;  // with validation
};

// What `train` reports.
struct RunSummary {
  Settings settings;
  std::string_view isa;
  RatingStats stats;
  uint32_t users = 0;
  uint32_t items = 0;

  // With folds, these hold the folds' means, and the history ends where the first fold stopped.
  RunScores scores;
  std::vector<EpochErrors> history;
  std::vector<double> epoch_seconds;
  std::vector<RunScores> folds;

  uint64_t updates = 0;
  double load_seconds = 0;
  double train_seconds = 0;
  double save_seconds = 0;
};

// A summary of no epochs yet.
RunSummary summary_of(const Settings& settings, const Ratings& ratings, const Kernels& kernels);
// Of a finished run on `ratings`. `valid`, which may be null, is matched to their rows.
RunSummary summary_of(const Training& training, const Ratings& ratings, const TestSet* valid,
                      const Kernels& kernels);

// "train RMSE 0.8123  valid RMSE 0.9001"
std::string describe_errors(const EpochErrors& errors);

void print_summary(const RunSummary& summary, bool json);

}  // namespace tilemf
