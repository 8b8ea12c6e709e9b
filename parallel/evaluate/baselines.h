#pragma once

#include "core/kernels/kernels.h"
#include "parallel/evaluate/evaluate.h"

namespace tilemf {

// What a model has to beat: the validation RMSE without factors.
struct Baselines {
  double mean_rmse = 0;    // of the training mean
  double biases_rmse = 0;  // of the mean, a user's bias and an item's
};

// `valid` is matched to the rows of `train`. The result does not depend on the number of threads.
Baselines score_baselines(const Ratings& train, const TestSet& valid, const Kernels& kernels);

}  // namespace tilemf
