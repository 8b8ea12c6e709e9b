#pragma once

#include <cstdint>
#include <vector>

#include "core/families/bpmf/average.h"
#include "core/families/bpmf/side.h"
#include "core/kernels/kernels.h"
#include "core/model/factorization.h"
#include "parallel/learners/bpmf/feature_prior.h"
#include "parallel/learners/learner.h"
#include "parallel/train/warm_start.h"

namespace tilemf {

// Trains bpmf by Gibbs sampling; docs/bpmf.md gives the model. An epoch draws every unknown once,
// and leaves the average of the draws so far in the model. The first starts from the model.
//
// The training RMSE that it reports is that average's, over an even sample of the ratings.
class BpmfLearner : public Learner {
 public:
  explicit BpmfLearner(const Task& task);
  BpmfLearner(const BpmfLearner&) = delete;  // the sides point into the ratings by row
  BpmfLearner& operator=(const BpmfLearner&) = delete;

  std::vector<Score> run_epoch(uint32_t epoch) override;
  Factorization& publish() override { return model_; }
  RunState state() override;
  void refine(const Factorization& kept, std::vector<Score>& train) const override;

  // The current draw of the noise's deviation, for a user and an item with noise weights of 1.
  double noise_deviation() const;

 private:
  void draw_side(bpmf::Role role, uint32_t sweep);
  void average_user_prior(float weight);
  void align();
  void write_model();
  std::vector<Score> training_scores(const Factorization& model, uint64_t spacing) const;

  Factorization model_;
  const Ratings& ratings_;
  const Kernels& kernels_;
  const WarmStart* warm_;
  bpmf::Layout layout_;
  bpmf::RatingRows by_user_;
  bpmf::RatingRows by_item_;
  bpmf::Side users_;
  bpmf::Side items_;
  bpmf::Average user_prior_;  // each item's w, and then m
  std::optional<bpmf::FeaturePrior> user_features_;
  std::optional<bpmf::FeaturePrior> item_features_;
  float noise_precision_ = 2;
};

}  // namespace tilemf
