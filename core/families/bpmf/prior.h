#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "core/families/bpmf/kernels.h"
#include "core/families/bpmf/rating_rows.h"
#include "core/random.h"

namespace tilemf::bpmf {

// What a side's rows are expected to be, given who rated what. For the users:
//   p_uf ~ N(m_f + z_uf, 1 / lam_f)    z_u = (sum of w_j over u's items j) / sqrt(n_u)
//   w_jf ~ N(0, 1 / nu_f)              the bias has no z
// A panel is one line of the layout's coordinates. Panels are independent given the rows.
class Prior {
 public:
  // Each precision's own prior is worth this many values. With fewer, its tail is so heavy that
  // the factors of a handful of rows wander far off.
  static constexpr double kPseudoValues = 10;
  // The sum of their squares, in units of the ratings' spread: for a coordinate's lam, and for nu.
  double pseudo_squares(uint32_t coordinate) const;
  double pseudo_influence_squares() const { return pseudo_squares(0) / 10; }

  // `raters` are the other side's ratings, filled. They must outlive the prior.
  Prior(Layout layout, const RatingRows& own, const RatingRows& raters,
        const SamplerKernels& kernels);

  uint32_t panels() const { return stride_for(layout_.rank) / kLineFloats + 1; }
  // Draws a panel's w, nu, lam and m, given the rows' values. Panels may be drawn at once.
  void draw(uint32_t panel, const float* values, uint64_t key);

  const float* means() const { return means_.data(); }
  const float* precisions() const { return precisions_.data(); }
  const float* influence_precisions() const { return influence_precisions_.data(); }
  const float* shifts(uint32_t row) const { return &shifts_[size_t{row} * layout_.stride()]; }
  // Puts w_j into the factors of `out`, which follows the layout.
  void copy_influence(uint32_t j, float* out) const;

  // Everything that draws change.
  RunState state();

 private:
  // Sums over the rows of d = p - m - z, and of its square.
  struct GapSums {
    double sum = 0;
    double squares = 0;
  };

  void draw_factors(uint32_t first, const float* values, Random& random);
  void draw_influences(uint32_t first, uint32_t live, float* gaps, Random& random);
  void draw_spread_and_mean(uint32_t coordinate, GapSums gaps, Random& random);

  Layout layout_;
  uint32_t rows_;
  const RatingRows* raters_;
  SamplerKernels kernels_;
  std::vector<float> shares_;   // 1 / n_u
  std::vector<float> reaches_;  // by j, the sum of its raters' shares
  Buffer<float> gaps_;          // scratch: by panel, then by row

  Buffer<float> means_;                 // m
  Buffer<float> precisions_;            // lam
  Buffer<float> influence_precisions_;  // nu
  Buffer<float> influences_;            // w: by panel, then by j
  Buffer<float> shifts_;                // z: by row
};

}  // namespace tilemf::bpmf
