#pragma once

#include "io/store/striped_ratings.h"
#include "io/store/workspace.h"

namespace tilemf {

// Makes one rating of each repeated pair, with its latest time, and brings the plan's counts and
// census up to date. By the census's rule, the value is the sum, taken in the order of the source,
// or that of the last line with that time. Throws if a sum is too large for a rating.
void merge_repeats(StripedRatings& ratings, const Workspace& workspace);

}  // namespace tilemf
