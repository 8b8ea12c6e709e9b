#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/families/bpmf/rating_rows.h"
#include "core/kernels/kernels.h"
#include "core/model/factorization.h"

namespace tilemf::bpmf {

// Adler's over-relaxation. A value x whose conditional is N(mean, sd^2) moves to
//   x + kOvershoot (mean - x) + kJitter sd N(0, 1),
// which leaves that conditional unchanged, and crosses a narrow posterior in fewer sweeps.
inline constexpr float kOvershoot = 1.6F;
inline constexpr float kJitter = 0.8F;  // sqrt(kOvershoot (2 - kOvershoot))

// A cache line of a packed row holds 32 factors as bfloat16: its word k has factor k in the low
// half and factor k + 16 in the high half.
inline constexpr uint32_t kPackedFactors = 2 * kLineFloats;

constexpr uint32_t pack(float low, float high) {
  constexpr uint32_t kHalfUnit = 0x8000;
  return (std::bit_cast<uint32_t>(low) + kHalfUnit) >> 16 |
         ((std::bit_cast<uint32_t>(high) + kHalfUnit) & 0xFFFF0000);
}

// Where a row's coordinates lie: the factors, zeros up to whole packed lines, and then the bias in
// a line of its own.
struct Layout {
  uint32_t rank = 0;

  uint32_t bias() const { return (rank + kPackedFactors - 1) / kPackedFactors * kPackedFactors; }
  uint32_t stride() const { return bias() + kLineFloats; }
  uint32_t words() const { return bias() / 2; }
};

// A side as the other side's draws read it, with a last row of zeros for the rows' padding.
// A row's trust is the square root of its noise weight. Scaling a rating's equation by it turns the
// weighted regression into a plain one.
struct Partners {
  size_t rows = 0;
  const uint32_t* factors = nullptr;  // trust x factors, packed: each row's first line, and so on
  const uint32_t* biases = nullptr;   // pack(trust, trust x bias)
};

// One row's regression on its partners. The float arrays are aligned and follow `layout`.
struct RowDraw {
  Layout layout;
  Partners partners;
  RatingRow ratings;
  float noise_precision = 0;
  const float* prior_means = nullptr;       // m
  const float* prior_shifts = nullptr;      // z
  const float* prior_precisions = nullptr;  // lam
  const float* normals = nullptr;           // zero in the padding
  const float* values = nullptr;            // the last draw
  float* drawn = nullptr;                   // receives the new one
  float* means = nullptr;                   // receives each coordinate's conditional mean
  float* scratch = nullptr;                 // scratch_floats() of them
};

// An odd number of lines, so that the columns of the scratch do not share cache sets.
constexpr size_t column_stride(size_t ratings) {
  return (padded(ratings) / kLineFloats | 1) * kLineFloats;
}
inline size_t scratch_floats(Layout layout, size_t ratings) {
  return (layout.words() + 2) * column_stride(ratings);
}

// The draws of w for one line of factors. What is by factor has a line a row, and is aligned.
struct InfluenceDraw {
  const RatingRows* raters = nullptr;           // for each j, the rows that it influences
  Range range;                                  // of j
  const float* shares = nullptr;                // 1 / n_u, by row
  const float* reaches = nullptr;               // the sum of the raters' shares, by j
  const float* row_precisions = nullptr;        // lam
  const float* influence_precisions = nullptr;  // nu
  const float* normals = nullptr;               // by j, from the start of `range`
  float* influences = nullptr;                  // w, by j
  float* gaps = nullptr;  // (p - m - z) / sqrt(n_u), by row; kept in step with w
};

// The sampler's vector code for one instruction set.
struct SamplerKernels {
  // Draws each factor and then the bias, in turn. Returns the sum of the squared residuals
  // afterwards, weighted by the partners' noise weights.
  float (*draw_row)(const RowDraw& row);
  void (*draw_influences)(const InfluenceDraw& draw);
  // out[k] += sum over n < count of weights[n weight_stride] rows[n row_stride + k].
  // `out` is whole lines.
  void (*add_combination)(const float* weights, size_t weight_stride, const float* rows,
                          size_t row_stride, size_t count, std::span<float> out);
  decltype(Kernels::fill_normal) fill_normal;
};

// For the instruction set of `shared`.
SamplerKernels sampler_kernels(const Kernels& shared);

}  // namespace tilemf::bpmf
