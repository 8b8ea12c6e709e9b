#pragma once

#include "parallel/learners/learner.h"

namespace tilemf {

using FillNormal = decltype(Kernels::fill_normal);

// The model before its first epoch: seeded random vectors, zero biases, and the rows that a warm
// start knows. Users outside [first_user, end_user) may be left as zeros. Normal draws are
// those of the task's kernels, unless `fill_normal` is given.
Factorization starting_model(const Task& task, uint32_t first_user = 0,
                             uint32_t end_user = UINT32_MAX, FillNormal fill_normal = nullptr);

}  // namespace tilemf
