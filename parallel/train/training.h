#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/kernels/kernels.h"
#include "core/model/model.h"
#include "parallel/evaluate/evaluate.h"
#include "parallel/learners/learner.h"
#include "parallel/learners/sgd/anchor.h"

namespace tilemf {

class Cluster;

struct RunOptions {
  // Above 0: stop after this many epochs without a lower validation error, and keep the best.
  uint32_t patience = 0;
  const WarmStart* warm_start = nullptr;
  // Processes that share an SGD run without a warm start. All must make the same calls.
  Cluster* cluster = nullptr;
};

// One run of any model. The caller drives it an epoch at a time, and can report, save or stop in
// between. The ratings, the validation set, which may be null, and a warm start must outlive it.
class Training {
 public:
  // Throws Error, before allocating anything, if the run cannot fit in memory.
  Training(const Settings& settings, const Ratings& ratings, const Kernels& kernels,
           const TestSet* valid, const RunOptions& options = {});
  Training(const Training&) = delete;
  Training& operator=(const Training&) = delete;

  bool done() const;

  // Runs an epoch, validates, and adds to the history. Throws Diverged.
  void step();

  // The model to keep: the latest, or with patience the best so far. Its own history ends there.
  const Model& model() const { return best_ ? *best_ : model_; }
  // Every epoch that has run.
  const std::vector<EpochErrors>& history() const { return model_.history; }

  // In a cluster, completes model() and state() in the first process. The last step() does this.
  void assemble();

  // Throws Diverged unless every number in the model is sound. The last step() does this itself.
  void check_model() const;

  // All memory that epochs change. To continue a run exactly, construct a Training like it, copy
  // its bytes in here, and call restore().
  std::vector<std::span<std::byte>> state();
  void restore(std::vector<EpochErrors> history, std::vector<double> epoch_seconds);

  // These leave out validation. The total includes the model's start.
  double seconds() const { return seconds_; }
  const std::vector<double>& epoch_seconds() const { return epoch_seconds_; }
  uint64_t updates() const { return ratings_.size() * epoch_seconds_.size(); }
  double updates_per_second() const { return static_cast<double>(updates()) / seconds_; }

 private:
  void keep_if_best();
  [[noreturn]] void diverged() const;

  const Ratings& ratings_;
  const Kernels& kernels_;
  const TestSet* valid_;
  uint32_t patience_;
  Model model_;
  std::optional<Model> best_;  // with patience only
  std::unique_ptr<Learner> learner_;
  std::optional<Anchor> anchor_;  // with a warm start of SGD only
  double seconds_ = 0;
  std::vector<double> epoch_seconds_;
};

}  // namespace tilemf
