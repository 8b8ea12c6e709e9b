#pragma once

#include "core/model/settings.h"

namespace tilemf::als {

// Sets what `options` leave open, by rules over the shape of the ratings. `settings` has the rest.
Settings apply_rules(Settings settings, const ModelOptions& options, const Ratings& ratings);

}  // namespace tilemf::als
