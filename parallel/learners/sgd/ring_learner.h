#pragma once

#include <vector>

#include "parallel/cluster/cluster.h"
#include "parallel/learners/sgd/sgd_learner.h"
#include "parallel/schedule/ring.h"

namespace tilemf {

// SGD on several processes, all of which must make the same calls. Each has room for the whole
// model, but between epochs only its own users and the items of its next two stages are current.
class RingLearner : public Learner {
 public:
  explicit RingLearner(const Task& task);

  std::vector<Score> run_epoch(uint32_t epoch) override;
  Factorization& publish() override { return sgd_.publish(); }
  RunState state() override { return sgd_.state(); }
  ErrorSums validate(const TestSet& valid, const Kernels& kernels, uint32_t epochs) override;
  void assemble(Factorization& model, uint32_t epochs) override;

 private:
  // Adds parcels for the items that `holder` has after this many epochs.
  std::array<Band, 2> held_items(uint32_t holder, uint32_t epochs) const;

  Cluster& cluster_;
  uint64_t seed_;
  Ring ring_;
  SgdLearner sgd_;
};

}  // namespace tilemf
