#pragma once

#include <string>

#include "apps/cli/output/json.h"
#include "tilemf/fit.h"

namespace tilemf {

Json baselines_json(const std::vector<Baseline>& baselines);

// "(biases alone 0.8661, mean alone 1.0464)"
std::string describe(const std::vector<Baseline>& baselines);

// What `train` reports.
struct RunSummary {
  RunReport report;
  std::vector<Outcome> folds{};
  std::vector<Score> deviations{};  // of the folds
  double save_seconds = 0;
};

void print_summary(const RunSummary& summary, bool json);

// Writes an SVG of the training and validation errors by epoch.
void plot_history(const RunReport& run, const std::string& path);

}  // namespace tilemf
