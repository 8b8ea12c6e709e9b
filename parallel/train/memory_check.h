#pragma once

#include "parallel/learners/learner.h"

namespace tilemf {

// Throws OutOfMemory unless `usable` bytes hold the learner and its model, and with patience a
// second model.
void require_memory(const Task& task, bool with_patience, uint64_t usable);

}  // namespace tilemf
