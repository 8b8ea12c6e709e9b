// Pilot runs for the models that SGD fits to ratings: runs on a split of the training data, whose
// held-out error shows what the ratings' size and spread cannot. docs/models.md describes them.
#pragma once

#include <optional>

#include "apps/library/train/problem.h"

namespace tilemf {

// The rules for `settings` take most of the ratings' spread for noise. Where pilot runs do clearly
// better with less regularization, this returns it lowered, with learning rates and epochs to
// suit. All processes of a cluster must call it.
Settings fitted_to_noise(const Settings& settings, const Problem& problem, const Call& call);

struct HeldOutRmse {
  double model;
  double mean;  // of predicting the training mean
};

// The errors of one pilot run with these settings, in this process alone. There are none if the
// ratings are too few to split, or the run diverges.
std::optional<HeldOutRmse> held_out_rmse(const ModelOptions& settings, const Problem& problem,
                                         const Call& call);

}  // namespace tilemf
