#pragma once

#include <cstdint>

#include "io/store/striped_ratings.h"
#include "io/store/workspace.h"

namespace tilemf {

// Keeps of each repeated pair what a store would: the rating with the latest time, and of those the
// last. Returns the number of the others.
uint64_t drop_repeats(StripedRatings& ratings, const Workspace& workspace);

}  // namespace tilemf
