// The rules that choose omitted settings. docs/ranking.md explains them.
#include "core/families/bpr/defaults.h"

#include <algorithm>
#include <cmath>

#include "core/families/noise_edge.h"
#include "core/model/rounded.h"

namespace tilemf::bpr {
namespace {

// More epochs always gain a little, so the rule asks what is cheap.
constexpr double kSteps = 300e6;
constexpr double kLeastEpochs = 30;
constexpr double kMostEpochs = 300;
// Rows with few pairs get few steps, which must be longer.
constexpr double kLrPerSparseness = 0.5;
constexpr double kLeastLr = 0.05;
constexpr double kMostLr = 0.2;
constexpr double kReg = 0.015;

}  // namespace

Settings apply_rules(Settings settings, const ModelOptions& options, const Ratings& ratings) {
  const double epochs = rounded(kSteps / static_cast<double>(ratings.size()));
  settings.epochs =
      options.epochs.value_or(static_cast<uint32_t>(std::clamp(epochs, kLeastEpochs, kMostEpochs)));
  settings.lr = options.lr.value_or(
      rounded(std::clamp(kLrPerSparseness * sparseness(ratings), kLeastLr, kMostLr)));
  settings.user_reg = options.user_reg.value_or(options.reg.value_or(kReg));
  settings.item_reg = options.item_reg.value_or(options.reg.value_or(kReg));
  settings.init_scale = options.init_scale.value_or(rounded(0.1 / std::sqrt(settings.rank)));
  return settings;
}

}  // namespace tilemf::bpr
