#pragma once

#include "parallel/learners/learner.h"

namespace tilemf {

// The task's learner. Where the task has features, the model that it publishes also has their maps,
// and a row for each id with features and no ratings.
std::unique_ptr<Learner> make_learner(const Task& task);

// The memory that this adds to a run, with the learner's own regression.
uint64_t bytes_for_features(const Task& task);

}  // namespace tilemf
