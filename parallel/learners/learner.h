#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "parallel/evaluate/evaluate.h"

namespace tilemf {

// One way of improving a model, an epoch at a time. It holds references to the model and the
// ratings, and runs on the threads of the current arena.
class Learner {
 public:
  virtual ~Learner() = default;

  // Gives a model of zeros its random start.
  virtual void start() = 0;

  // Runs the epoch with this number, from 0, and returns the RMSE on the training ratings.
  virtual double run_epoch(uint32_t epoch) = 0;

  // Scores this learner's model, whose history includes the epoch just run.
  virtual ErrorSums validate(const TestSet& valid, const Model& model, const Kernels& kernels) {
    return valid.evaluate(model, kernels);
  }

  // Where processes share the work: completes the first one's model, or its copy of an earlier one.
  virtual void assemble(Model& /*model*/) {}

  // The memory, besides the model, that later epochs depend on. A checkpoint saves it, and a
  // resumed run writes it back after start().
  virtual std::vector<std::span<std::byte>> state() { return {}; }
};

}  // namespace tilemf
