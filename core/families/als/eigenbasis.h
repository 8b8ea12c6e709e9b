// The dense half of ALS: the rotation that makes one side's Gramian diagonal.
#pragma once

#include <span>
#include <vector>

#include "core/families/als/kernels.h"

namespace tilemf::als {

// Rotating both sides changes no score, and no row's length.
class Eigenbasis {
 public:
  // `gramian` is as Products::add_gramian leaves it, and is overwritten. `products` is one of those
  // of `kernels`.
  Eigenbasis(float* gramian, uint32_t rank, const Kernels& kernels, const Products& products);

  // The diagonal that the Gramian has after the rotation, largest first. None is less than a
  // millionth of their sum.
  std::span<const float> eigenvalues() const { return eigenvalues_; }
  // In place, for whole rows.
  void rotate(std::span<float> rows) const;

 private:
  uint32_t rank_;
  const Products& products_;
  std::vector<float> eigenvalues_;
  AlignedFloats rotation_{0};  // the eigenvectors as columns, encoded
};

}  // namespace tilemf::als
