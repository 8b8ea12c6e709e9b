#pragma once

#include "apps/library/train/problem.h"

namespace tilemf {

// The best regularization of a ranking model differs fivefold between sets of one shape. So where
// the options leave it open, short pilot runs on a split of the training ratings correct the rule's
// value in `settings`. Ratings that are too few to judge by, or too many to be quick, keep it.
Settings with_piloted_reg(Settings settings, const Problem& problem, const Call& call);

}  // namespace tilemf
