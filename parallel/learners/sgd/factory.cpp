#include "parallel/learners/sgd/factory.h"

#include "parallel/learners/sgd/ring_learner.h"
#include "parallel/learners/sgd/sgd_learner.h"

namespace tilemf {
namespace {

class SgdLearners : public LearnerFactory {
 public:
  std::unique_ptr<Learner> make(const Task& task) const override {
    if (task.cluster != nullptr) return std::make_unique<RingLearner>(task);
    return std::make_unique<SgdLearner>(task);
  }

  // At most a penalty for each row.
  uint64_t bytes_needed(const Task& task) const override {
    return (uint64_t{task.ratings.users.rows()} + task.ratings.items.rows()) * sizeof(float);
  }

  uint32_t useful_threads(const Ratings& ratings, uint32_t threads) const override {
    return tilemf::useful_threads(ratings, threads);
  }

  bool runs_on_cluster() const override { return true; }
};

}  // namespace

const LearnerFactory& sgd_learners() {
  static const SgdLearners factory;
  return factory;
}

}  // namespace tilemf
