#pragma once

#include "parallel/evaluate/evaluate.h"

namespace tilemf {

// What a model has to beat: the validation errors without factors.
struct Baselines {
  ErrorSums mean;    // of the training mean
  ErrorSums biases;  // of the mean, a user's bias and an item's
};

// `valid` is matched to the rows of `train`. The result does not depend on the number of threads.
Baselines score_baselines(const Ratings& train, const TestSet& valid, Loss loss = Loss::kSquared);

}  // namespace tilemf
