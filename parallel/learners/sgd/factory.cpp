#include "parallel/learners/sgd/factory.h"

#include "parallel/learners/sgd/ring_learner.h"
#include "parallel/learners/sgd/sgd_learner.h"

namespace tilemf {
namespace {

class SgdLearners : public LearnerFactory {
 public:
  std::unique_ptr<Learner> make(const Task& task) const override {
    if (task.cluster.is_shared()) return std::make_unique<RingLearner>(task);
    return std::make_unique<SgdLearner>(task);
  }

  // Each row has at most a penalty, or a 16-bit copy and its bias.
  uint64_t bytes_needed(const Task& task) const override {
    const uint64_t rows = uint64_t{task.ratings.users.rows()} + task.ratings.items.rows();
    const bool copied = task.settings.precision != Precision::kFloat32;
    return rows * sizeof(float) + (copied ? factor_bytes(rows, task.settings.rank) / 2 : 0);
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
