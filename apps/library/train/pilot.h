#pragma once

#include "apps/library/train/problem.h"

namespace tilemf {

// Whether the options are those of a ranking model, and leave its regularization open.
bool needs_pilot(const ModelOptions& options);

// The best regularization of a ranking model differs fivefold between sets of one shape. So where
// the options leave it open, short pilot runs on a split of the training ratings correct the rule's
// value in `settings`. On large data they use a sample of the users.
Settings with_piloted_reg(Settings settings, const Problem& problem, const Call& call);

}  // namespace tilemf
