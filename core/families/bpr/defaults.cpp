#include "core/families/bpr/defaults.h"

#include <cmath>

#include "core/model/rounded.h"

namespace tilemf::bpr {

Settings apply_rules(Settings settings, const ModelOptions& options, const Ratings& /*ratings*/) {
  settings.rank = options.rank.value_or(64);
  settings.epochs = options.epochs.value_or(100);
  settings.lr = options.lr.value_or(0.1);
  const double reg = options.reg.value_or(0.01);
  settings.user_reg = options.user_reg.value_or(reg);
  settings.item_reg = options.item_reg.value_or(reg);
  settings.init_scale = options.init_scale.value_or(rounded(0.1 / std::sqrt(settings.rank)));
  return settings;
}

}  // namespace tilemf::bpr
