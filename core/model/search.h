#pragma once

#include <functional>

#include "core/model/settings.h"

namespace tilemf {

// The settings that a search varies: those that the model has and the user did not give.
struct SearchAxes {
  explicit SearchAxes(const ModelOptions& options);

  bool rank;
  bool lr;
  bool reg;
};

// How some settings did, against the best before them.
enum class Verdict { kBetter, kWorse, kDiverged, kOutOfBudget };

// A compass search in the logarithms of penalty, step and rank. It starts at the settings that
// training would choose, follows one axis as long as that is better, then the next, and then takes
// shorter strides. It ends when the shortest find nothing better. No settings are judged twice.
void search_settings(const ModelOptions& options, const Ratings& ratings,
                     const std::function<Verdict(const Settings&)>& judge);

}  // namespace tilemf
