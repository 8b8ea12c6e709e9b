#pragma once

#include "parallel/learners/learner.h"

namespace tilemf {

const LearnerFactory& sgd_learners();

}  // namespace tilemf
