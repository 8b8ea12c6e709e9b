#pragma once

#include <vector>

#include "parallel/cluster/cluster.h"
#include "parallel/learners/sgd/sgd_learner.h"
#include "parallel/schedule/ring.h"

namespace tilemf {

// SGD on several processes, all of which must make the same calls. Each has room for the whole
// model, but between epochs only its own users and the items of its next two steps are current.
class RingLearner : public Learner {
 public:
  RingLearner(Model& model, const Ratings& ratings, const Kernels& kernels, Cluster& cluster);

  void start() override;
  double run_epoch(uint32_t epoch) override;
  ErrorSums validate(const TestSet& valid, const Model& model, const Kernels& kernels) override;
  void assemble(Model& model) override;

 private:
  // Adds parcels for the items that `holder` has after the model's last epoch.
  void pack_held_items(Model& model, uint32_t holder, uint32_t peer,
                       std::vector<Parcel>& parcels) const;

  Model& model_;
  const Ratings& ratings_;
  Cluster& cluster_;
  Ring ring_;
  SgdLearner sgd_;
};

}  // namespace tilemf
