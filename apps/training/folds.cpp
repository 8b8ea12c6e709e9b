#include "apps/training/folds.h"

#include "apps/cli/output/console.h"
#include "apps/support/spilling.h"
#include "apps/training/epochs.h"
#include "io/store/split_store.h"

namespace tilemf {
namespace {

// Makes `mean`, which is that of the values before, take in the n-th.
void add_to_mean(double& mean, double value, size_t n) {
  mean += (value - mean) / static_cast<double>(n);
}

void add_to_mean(EpochErrors& mean, const EpochErrors& errors, size_t n) {
  add_to_mean(mean.train_rmse, errors.train_rmse, n);
  double valid = mean.valid_rmse.value_or(0);
  add_to_mean(valid, errors.valid_rmse.value_or(0), n);
  mean.valid_rmse = valid;
}

void add_fold(RunSummary& all, const RunSummary& fold) {
  all.folds.push_back(fold.scores);
  const size_t n = all.folds.size();
  all.updates += fold.updates;
  all.train_seconds += fold.train_seconds;

  if (n == 1 || fold.history.size() < all.history.size()) {
    all.history.resize(fold.history.size());
    all.epoch_seconds.resize(fold.history.size());
  }
  for (size_t epoch = 0; epoch < all.history.size(); ++epoch) {
    add_to_mean(all.history[epoch], fold.history[epoch], n);
    add_to_mean(all.epoch_seconds[epoch], fold.epoch_seconds[epoch], n);
  }
}

RunScores mean_of(const std::vector<RunScores>& folds) {
  size_t epochs = 0;
  EpochErrors errors;
  Baselines baselines;
  for (size_t n = 1; n <= folds.size(); ++n) {
    const RunScores& fold = folds[n - 1];
    const Baselines own = fold.baselines.value_or(Baselines{});
    epochs += fold.epoch;
    add_to_mean(errors, fold.errors, n);
    add_to_mean(baselines.mean_rmse, own.mean_rmse, n);
    add_to_mean(baselines.biases_rmse, own.biases_rmse, n);
  }
  return {(epochs + folds.size() / 2) / folds.size(), errors, baselines};
}

}  // namespace

RunSummary cross_validate(const Settings& settings, const Store& ratings, const Kernels& kernels,
                          uint32_t folds, const RunOptions& options) {
  if (folds > ratings.size()) {
    throw DataError("--folds {}: there are only {} to deal out; give fewer folds", folds,
                    counted(ratings.size(), "rating"));
  }
  RunSummary summary = summary_of(settings, ratings, kernels);
  for (uint32_t fold = 0; fold < folds; ++fold) {
    const Stopwatch splitting;
    SplitStore split =
        split_store(ratings, random_fold(ratings, fold, folds, settings.seed), default_workspace());
    log_info(fmt::format("Fold {}/{}: validating on {}", fold + 1, folds,
                         counted(split.test.size(), "rating")));
    const TrainingData data(std::move(split.train), std::move(split.test));
    summary.load_seconds += splitting.seconds();

    Training training(settings, data.train(), kernels, data.valid(), options);
    run_epochs(training);
    add_fold(summary, summary_of(training, data.train(), data.valid(), kernels));
  }
  summary.scores = mean_of(summary.folds);
  return summary;
}

}  // namespace tilemf
