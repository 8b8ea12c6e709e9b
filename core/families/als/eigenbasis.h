// The dense half of ALS: the Gramian of one side, and the rotation that makes it diagonal.
#pragma once

#include <span>

#include "core/buffer.h"
#include "core/families/als/kernels.h"

namespace tilemf::als {

// Adds the lower triangle of R^T R, for these whole rows R, to a matrix of stride x stride.
void add_gramian(std::span<const float> rows, uint32_t stride, const Kernels& kernels,
                 float* gramian);

// Rotating both sides changes no score, and no row's length.
class Eigenbasis {
 public:
  // `gramian` is as add_gramian() leaves it.
  Eigenbasis(std::span<const float> gramian, uint32_t rank);

  // The diagonal that the Gramian has after the rotation, largest first.
  std::span<const float> eigenvalues() const { return eigenvalues_; }
  // In place, for whole rows.
  void rotate(std::span<float> rows, const Kernels& kernels) const;

 private:
  uint32_t rank_;
  std::vector<float> eigenvalues_;
  Buffer<float> panels_;  // the eigenvectors, as matrices of a few columns each
};

}  // namespace tilemf::als
