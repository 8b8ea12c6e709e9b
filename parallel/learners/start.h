#pragma once

#include "parallel/learners/learner.h"

namespace tilemf {

// The model before its first epoch: seeded random vectors, zero biases, and the rows that a warm
// start knows. Users outside [first_user, end_user) may be left as zeros.
Factorization starting_model(const Task& task, uint32_t first_user = 0,
                             uint32_t end_user = UINT32_MAX);

}  // namespace tilemf
