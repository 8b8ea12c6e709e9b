#pragma once

#include "parallel/learners/learner.h"

namespace tilemf {

// For the learner and its model, and with patience a second model.
uint64_t bytes_for_run(const Task& task, bool with_patience);
// Throws OutOfMemory if that is more than `usable`.
void require_memory(const Task& task, bool with_patience, uint64_t usable);

}  // namespace tilemf
