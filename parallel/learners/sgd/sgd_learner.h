#pragma once

#include <vector>

#include "core/kernels/kernels.h"
#include "core/model/model.h"
#include "parallel/learners/learner.h"
#include "parallel/schedule/schedule.h"

namespace tilemf {

// Trains mf, biased and pmf. The training RMSE that it reports is that of each rating just before
// its step, which costs nothing.
class SgdLearner : public Learner {
 public:
  SgdLearner(Model& model, const Ratings& ratings, const Kernels& kernels);

  void start() override;
  double run_epoch(uint32_t epoch) override;

  // Starts the items and at least the users [first_user, end_user), just as start() does.
  void start_part(uint32_t first_user, uint32_t end_user);
  // Runs the planned blocks with this epoch's steps, and returns their sum of squared errors.
  double run_blocks(const EpochPlan& plan, uint32_t epoch);

 private:
  SgdStep step_for(double epochs_done);

  Model& model_;
  const Ratings& ratings_;
  const Kernels& kernels_;
  std::vector<float> user_penalties_;  // pmf only
  std::vector<float> item_penalties_;
};

// The share of the first epoch's step that is left. It falls within an epoch too, so that a short
// run does not end on the noise of long steps.
double share_of_step(const Settings& settings, double epochs_done);

// How many of `threads` an SGD epoch over these ratings can keep busy.
uint32_t useful_threads(const Ratings& ratings, uint32_t threads);

}  // namespace tilemf
