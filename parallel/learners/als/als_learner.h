#pragma once

#include "parallel/learners/learner.h"

namespace tilemf {

const LearnerFactory& als_learners();

}  // namespace tilemf
