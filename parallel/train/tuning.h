#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/kernels/kernels.h"
#include "core/model/settings.h"
#include "parallel/evaluate/evaluate.h"

namespace tilemf {

enum class TrialEnd { kFinished, kDropped, kDiverged, kOutOfTime, kOutOfMemory };
constexpr std::array<std::string_view, 5> names_of(TrialEnd /*unused*/) {
  return {"finished", "dropped", "diverged", "out of time", "out of memory"};
}

struct Trial {
  Settings settings;
  TrialEnd end = TrialEnd::kFinished;
  std::vector<double> errors;  // the validation RMSE after each epoch that ran to its end
  double seconds = 0;
  bool leads = false;  // it finished below every trial before it
};

struct TuningBudget {
  std::optional<uint32_t> trials;
  std::optional<double> seconds;  // it starts to count against trials once one has finished
};

// Searches the settings that `options` leaves open for the least error on `valid`, and calls
// `report` after each trial. Returns the best trial, or nothing if all diverged.
std::optional<Trial> tune(const TrainOptions& options, const Ratings& ratings, const TestSet& valid,
                          const Kernels& kernels, const TuningBudget& budget,
                          const std::function<void(const Trial&)>& report);

// Whether a trial with these errors so far has no prospect of ending below a finished one.
bool is_hopeless(std::span<const double> errors, std::span<const double> leader);

}  // namespace tilemf
