#pragma once

#include "apps/library/train/problem.h"

namespace tilemf {

// Corrects the rules' `settings` by pilot runs on a split of the training ratings, if the options
// leave the regularization open. On large data the runs use a sample of the users.
Settings piloted(const Settings& settings, const Problem& problem, const Call& call);

}  // namespace tilemf
