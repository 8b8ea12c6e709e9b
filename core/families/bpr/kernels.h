// The vector code of BPR.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tilemf/isa.h"

namespace tilemf::bpr {

// A user's row, the row of one of their items, and that of another item.
struct Triple {
  float* user = nullptr;
  float* positive = nullptr;
  float* negative = nullptr;
};

// Triples for one call of the kernel. Rows are aligned to 64 bytes.
struct Batch {
  static constexpr size_t kMostTriples = 256;
  // The kernel reads this many triples past the last. They must have rows, and a weight of 0.
  static constexpr size_t kBeyond = 24;

  // So must a triple whose two items are the same.
  alignas(64) float weights[kMostTriples + kBeyond];
  Triple triples[kMostTriples + kBeyond];
  size_t size = 0;
};

struct Step {
  uint32_t stride = 0;  // a multiple of 16
  float lr = 0;
  float user_reg = 0;
  float item_reg = 0;
  const float* user_centre = nullptr;  // toward which the penalty pulls a user's row
};

// Takes a step for each triple, and returns the sum of w (-log sigmoid) from before the steps.
using Kernel = float (*)(const Step& step, const Batch& batch);

// For one of available_isas().
Kernel kernel_for(Isa isa, uint32_t stride);

}  // namespace tilemf::bpr
