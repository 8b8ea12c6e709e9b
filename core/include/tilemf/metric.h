#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tilemf/api.h"
#include "tilemf/names.h"

namespace tilemf {

// kLoss is what a ranking model minimizes, for each training pair.
enum class MetricKind {
  kRmse,
  kMae,
  kLogLoss,
  kDeviance,
  kPrecision,
  kRecall,
  kNdcg,
  kHitRate,
  kMap,
  kMrr,
  kCoverage,
  kLoss
};

constexpr auto names_of(MetricKind /*unused*/) {
  return std::to_array<std::string_view>({"rmse", "mae", "log_loss", "deviance", "precision",
                                          "recall", "ndcg", "hit_rate", "map", "mrr", "coverage",
                                          "loss"});
}

struct TILEMF_API Metric {
  MetricKind kind = MetricKind::kRmse;
  uint32_t top = 0;  // for a ranking metric, the length of the lists

  static std::optional<Metric> named(std::string_view name);
  std::string name() const;        // "rmse", "ndcg@10"
  std::string_view label() const;  // "RMSE", "NDCG"
  bool judges_lists() const;
  bool higher_is_better() const { return judges_lists(); }

  bool operator==(const Metric&) const = default;
};

// The metrics that validation can go by.
inline constexpr std::string_view kMetricChoices =
    "rmse, mae, log_loss, deviance, ndcg@N or recall@N";

struct Score {
  Metric metric;
  double value = 0;

  // The value with the sign that makes lower better.
  double loss() const { return metric.higher_is_better() ? -value : value; }

  bool operator==(const Score&) const = default;
};

// How a model does on its training ratings and, if it has any, on its validation ratings. Early
// stopping and tuning go by the first validation score.
struct Scores {
  std::vector<Score> train;
  std::vector<Score> valid;

  bool operator==(const Scores&) const = default;
};

// By epoch. All epochs have the same metrics.
using History = std::vector<Scores>;

// Calls visit(column, value) for each score, where the column is a name such as "valid_rmse".
template <class ScoresType, class Visit>
void for_each_column(ScoresType& scores, Visit&& visit) {
  for (auto& score : scores.train) visit("train_" + score.metric.name(), score.value);
  for (auto& score : scores.valid) visit("valid_" + score.metric.name(), score.value);
}

}  // namespace tilemf
