#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/features/side_features.h"
#include "core/kernels/kernels.h"
#include "core/model/settings.h"
#include "parallel/evaluate/validator.h"
#include "parallel/runtime/budget.h"
#include "tilemf/trial.h"

namespace tilemf {

struct TuningBudget {
  std::optional<uint32_t> trials;
  std::optional<double> seconds;  // it starts to count against trials once one has finished
  uint64_t memory = usable_memory();
};

// Searches the settings that `options` leaves open for the best score on `valid`, and calls
// `report` after each trial. Returns the best settings, or nothing if all diverged.
std::optional<Settings> run_trials(const ModelOptions& options, const Ratings& ratings,
                                   const Features& features, const Validator& valid,
                                   const Kernels& kernels, const TuningBudget& budget,
                                   const std::function<void(const Trial&)>& report);

// Whether a trial with these losses so far has no prospect of ending below a finished one.
bool is_hopeless(std::span<const double> losses, std::span<const double> leader);

}  // namespace tilemf
