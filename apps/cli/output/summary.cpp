#include "apps/cli/output/summary.h"

#include <cmath>

#include <fmt/format.h>

#include "apps/cli/output/console.h"
#include "apps/cli/output/json.h"
#include "apps/cli/process/job.h"
#include "parallel/runtime/threads.h"

namespace tilemf {
namespace {

// The sample standard deviation of the folds' validation errors.
double spread_of_folds(const RunSummary& summary) {
  double squares = 0;
  for (const RunScores& fold : summary.folds) {
    squares += std::pow(
        fold.errors.valid_rmse.value_or(0) - summary.scores.errors.valid_rmse.value_or(0), 2);
  }
  return std::sqrt(squares / static_cast<double>(summary.folds.size() - 1));
}

double speed_of(const RunSummary& summary) {
  return static_cast<double>(summary.updates) / summary.train_seconds;
}

Json scores_json(const RunScores& scores) {
  Json json{{"kept_epoch", scores.epoch},
            {"train_rmse", scores.errors.train_rmse},
            {"valid_rmse", or_null(scores.errors.valid_rmse)},
            {"baselines", nullptr}};
  if (const auto& baselines = scores.baselines) {
    json["baselines"] = {{"mean_rmse", baselines->mean_rmse},
                         {"biases_rmse", baselines->biases_rmse}};
  }
  return json;
}

Json summary_json(const RunSummary& summary) {
  Json json = settings_json(summary.settings, summary.history.size());
  json.update(ratings_json(summary.stats, summary.users, summary.items));
  json.update(scores_json(summary.scores));
  if (!summary.folds.empty()) json["valid_rmse_sd"] = spread_of_folds(summary);
  for (const RunScores& fold : summary.folds) json["folds"].push_back(scores_json(fold));
  json["threads"] = arena_threads();
  json["processes"] = job_cluster() != nullptr ? job_cluster()->size() : 1;
  json["isa"] = summary.isa;
  json["updates_per_second"] = speed_of(summary);
  json["seconds"] = {{"load", summary.load_seconds},
                     {"train", summary.train_seconds},
                     {"save", summary.save_seconds}};
  json["history"] = history_json(summary.history);
  for (size_t epoch = 0; epoch < summary.history.size(); ++epoch) {
    json["history"][epoch]["seconds"] = summary.epoch_seconds[epoch];
  }
  return json;
}

std::string summary_text(const RunSummary& summary) {
  const RunScores& scores = summary.scores;
  std::string text = describe_errors(scores.errors);
  if (!summary.folds.empty()) {
    text += fmt::format(" +- {:.4f} over {} folds", spread_of_folds(summary), summary.folds.size());
  } else if (scores.epoch < summary.history.size()) {
    text += fmt::format(" at epoch {} of {}", scores.epoch, summary.history.size());
  }
  if (const auto& baselines = scores.baselines) {
    text += fmt::format("  (biases alone {:.4f}, mean alone {:.4f})", baselines->biases_rmse,
                        baselines->mean_rmse);
  }
  return text + fmt::format("\n{:.1f}M updates/s  (load {:.2f} s, train {:.2f} s, save {:.2f} s)\n",
                            speed_of(summary) / 1e6, summary.load_seconds, summary.train_seconds,
                            summary.save_seconds);
}

}  // namespace

RunSummary summary_of(const Settings& settings, const Ratings& ratings, const Kernels& kernels) {
  RunSummary summary;
  summary.settings = settings;
  summary.isa = kernels.isa;
  summary.stats = ratings.stats;
  summary.users = ratings.users.rows();
  summary.items = ratings.items.rows();
  return summary;
}

RunSummary summary_of(const Training& training, const Ratings& ratings, const TestSet* valid,
                      const Kernels& kernels) {
  const Model& model = training.model();
  RunSummary summary = summary_of(model.settings, ratings, kernels);
  summary.scores = {model.history.size(), model.history.back(), {}};
  if (valid != nullptr) summary.scores.baselines = score_baselines(ratings, *valid, kernels);
  summary.history = training.history();
  summary.epoch_seconds = training.epoch_seconds();
  summary.updates = training.updates();
  summary.train_seconds = training.seconds();
  return summary;
}

std::string describe_errors(const EpochErrors& errors) {
  std::string text = fmt::format("train RMSE {:.4f}", errors.train_rmse);
  if (errors.valid_rmse) text += fmt::format("  valid RMSE {:.4f}", *errors.valid_rmse);
  return text;
}

void print_summary(const RunSummary& summary, bool json) {
  if (json) return print_json(summary_json(summary));
  print(summary_text(summary));
}

}  // namespace tilemf
