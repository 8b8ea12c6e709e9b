#pragma once

#include <cstdint>
#include <span>

#include "core/buffer.h"
#include "core/families/bpmf/kernels.h"

namespace tilemf::bpmf {

// The running average, over the sweeps, of some rows of the chain.
//
// Turning all factors by one rotation changes no prediction, so the chain drifts through rotations,
// and a plain average would shrink toward zero. Turning the average now and then to face the
// current draw prevents that. Matrices here have `rank` rows of stride_for(rank) floats.
class Average {
 public:
  Average() = default;
  Average(Layout layout, uint32_t rows, const SamplerKernels& kernels)
      : layout_(layout), kernels_(kernels), values_(size_t{rows} * layout.stride()) {}

  uint32_t rows() const { return static_cast<uint32_t>(values_.size() / layout_.stride()); }
  const float* operator[](uint32_t row) const { return &values_[size_t{row} * layout_.stride()]; }

  // Moves a row by the share `weight` of the way to `values`, which follow the layout.
  void blend(uint32_t row, const float* values, float weight);

  // Adds some rows to `sum`, which follows the layout.
  void add_rows(Range range, std::span<float> sum) const;
  // Adds average^T x draws, over some rows, to the matrix `overlap`.
  void add_overlap(Range range, const float* draws, std::span<float> overlap) const;
  void rotate(Range range, const float* rotation);

  std::span<float> state() { return values_; }

 private:
  Layout layout_;
  SamplerKernels kernels_{};
  Buffer<float> values_;
};

// The share of the sweep with this number, from 0, in the average of those so far.
float average_weight(uint32_t sweep);

// The rotation R that brings (average x R) nearest to the draws.
Buffer<float> best_rotation(const Buffer<float>& overlap, uint32_t rank);

}  // namespace tilemf::bpmf
