#pragma once

#include "parallel/learners/learner.h"

namespace tilemf {

const LearnerFactory& bpr_learners();

}  // namespace tilemf
