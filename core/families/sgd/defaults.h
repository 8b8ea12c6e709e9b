#pragma once

#include "core/model/settings.h"

namespace tilemf::sgd {

inline constexpr uint32_t kDefaultRank = 64;
inline constexpr uint32_t kDefaultEpochs = 30;

// Sets the learning rates, the regularization and the start's scale that `options` leave open, by
// rules over the size and spread of the ratings. `settings` has everything else.
Settings apply_rules(Settings settings, const ModelOptions& options, const Ratings& ratings);

}  // namespace tilemf::sgd
