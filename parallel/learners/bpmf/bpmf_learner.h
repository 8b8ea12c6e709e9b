#pragma once

#include <cstdint>
#include <vector>

#include "core/families/bpmf/average.h"
#include "core/families/bpmf/side.h"
#include "core/kernels/kernels.h"
#include "core/model/model.h"
#include "parallel/learners/learner.h"
#include "parallel/train/warm_start.h"

namespace tilemf {

// Trains bpmf by Gibbs sampling; docs/bpmf.md gives the model. An epoch draws every unknown once,
// and leaves the average of the draws so far in the model. The first starts from the model.
//
// The training RMSE that it reports is that average's: over all ratings after the last epoch, and
// over an even sample of them before.
class BpmfLearner : public Learner {
 public:
  BpmfLearner(Model& model, const Ratings& ratings, const Kernels& kernels,
              const WarmStart* warm = nullptr);
  BpmfLearner(const BpmfLearner&) = delete;  // the sides point into the lists
  BpmfLearner& operator=(const BpmfLearner&) = delete;

  // The memory of a learner in the current arena, besides the ratings and the model's factors.
  static uint64_t bytes_needed(const Ratings& ratings, uint32_t rank);

  void start() override;
  double run_epoch(uint32_t epoch) override;
  std::vector<std::span<std::byte>> state() override;

  // The current draw of the noise's deviation, for a user and an item with noise weights of 1.
  double noise_deviation() const;

 private:
  void draw_side(bpmf::Role role, uint32_t sweep);
  void average_user_prior(float step);
  void align();
  void publish();
  double training_rmse(uint64_t spacing) const;

  Model& model_;
  const Ratings& ratings_;
  const Kernels& kernels_;
  const WarmStart* warm_;
  bpmf::Layout layout_;
  bpmf::Lists by_user_;
  bpmf::Lists by_item_;
  bpmf::Side users_;
  bpmf::Side items_;
  bpmf::Average user_prior_;  // each item's w, and then m
  float noise_precision_ = 2;
  bool has_swept_ = false;
};

}  // namespace tilemf
