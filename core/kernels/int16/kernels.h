// SGD in fixed point. Integer sums do not depend on their order, so every instruction set gives
// the same bits. docs/architecture.md describes the design.
#pragma once

#include <cstdint>
#include <span>

#include "core/kernels/sgd.h"
#include "core/ratings/ratings.h"
#include "tilemf/isa.h"

namespace tilemf::int16 {

// Fraction bits. A run measures ratings in a unit of its own, and factors in that unit's root.
inline constexpr int kFactorBits = 14;              // in 16 bits, so factors lie within 2
inline constexpr int kScoreBits = 2 * kFactorBits;  // ratings and biases too; in 32 bits, within 8
inline constexpr int kErrorBits = kScoreBits - 16;
inline constexpr int kShareBits = 15;  // what a row is multiplied by; in 16 bits, within 1
// An error times a learning rate has the result in its upper half, or is a bias's move.
inline constexpr int kRateBits = kShareBits + 16 - kErrorBits;
inline constexpr int kBiasRateBits = kScoreBits - kErrorBits;
inline constexpr int kSquareBits = 2 * kErrorBits - 7;

// Rows are padded with zeros to whole cache lines, or at the lowest ranks to half of one. A row of
// any rank then costs no more than one of the next power of two.
inline constexpr uint32_t kLineFactors = 32;
inline constexpr uint32_t kShortestRow = kLineFactors / 2;
constexpr uint32_t stride_for(uint32_t rank) {
  return rank <= kShortestRow ? kShortestRow
                              : (rank + kLineFactors - 1) / kLineFactors * kLineFactors;
}

// One rating's regularization would round to nothing. So one batch in `interval` takes that of
// them all, as a lump: for each of its ratings, a row loses `share` of its length.
struct Shrink {
  uint32_t interval = UINT32_MAX;
  uint32_t first = UINT32_MAX;  // the first such batch of a block, from 0
  int16_t share = 0;
};

struct Side {
  int16_t* vectors = nullptr;
  int32_t* biases = nullptr;  // for a kernel with biases
};

// All that a step needs besides its ratings.
struct Step {
  Side users;
  Side items;
  uint32_t stride = 0;
  uint32_t learning_rate = 0;       // with kRateBits
  uint32_t bias_learning_rate = 0;  // with kBiasRateBits
  Shrink user_shrink;
  Shrink item_shrink;
  Shrink bias_shrink;
  // A rating r is the score (r - offset) scale. Coded ratings have theirs in `levels`.
  float offset = 0;
  float scale = 0;
  const int32_t* levels = nullptr;
};

// No sum follows the product, so no compiler can fuse the two on one CPU and not on another.
inline int32_t score_of(float rating, float offset, float scale) {
  return static_cast<int32_t>((rating - offset) * scale);
}

// Of the errors before each step.
struct Errors {
  uint64_t sum_of_squares = 0;  // with kSquareBits
  uint32_t largest_square = 0;  // with 2 kErrorBits

  Errors& operator+=(const Errors& other) {
    sum_of_squares += other.sum_of_squares;
    if (other.largest_square > largest_square) largest_square = other.largest_square;
    return *this;
  }
  bool operator==(const Errors&) const = default;
};

// Takes a step for each rating of a block.
using SgdKernel = Errors (*)(const Step& step, const Block& block);

// Chosen rows of a factor matrix. Any may be kUnknownRow.
struct RowPicks {
  int16_t* vectors;
  const uint32_t* rows;
};

// The code of one instruction set. The first row is aligned to 64 bytes, and `stride` is one that
// stride_for() gives.
struct Kernels {
  SgdKernel (*sgd)(bool has_biases, uint32_t stride, BatchSize batch);
  // out[n] = scale p.q, for the n-th of each side's rows. An unknown row gives any finite number.
  void (*dot_pairs)(RowPicks users, RowPicks items, uint32_t stride, float scale,
                    std::span<float> out);
  // These take a multiple of 16 factors.
  void (*shrink)(std::span<int16_t> factors, int16_t share);
  int32_t (*max_magnitude)(std::span<const int16_t> factors);
  void (*to_floats)(std::span<const int16_t> factors, float scale, float* out);
  // Rounds to nearest, and saturates. The values are finite.
  void (*from_floats)(std::span<const float> values, float scale, int16_t* out);
};

// For one of available_isas().
const Kernels& kernels_for(Isa isa);

// The draws of Kernels::fill_normal to about three digits, with the same bits on every CPU.
void fill_normal(uint64_t key, float deviation, std::span<float> out);

}  // namespace tilemf::int16
