#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "core/families/bpmf/average.h"
#include "core/families/bpmf/kernels.h"
#include "core/families/bpmf/prior.h"
#include "core/families/bpmf/rating_rows.h"
#include "core/model/factorization.h"

namespace tilemf::bpmf {

// What a side remembers of ratings that a warm start's model learned from, and that are not given
// again. A chain forgets its start, so each row's start becomes part of its prior. It has the
// precision that the missing ratings would give it, had their partners been typical.
class WarmPrior {
 public:
  WarmPrior() = default;
  // By row: the ratings given now, and those together with the missing ones.
  WarmPrior(Layout layout, std::span<const uint32_t> given, std::span<const uint32_t> all,
            const SamplerKernels& kernels);

  bool empty() const { return rows_.empty(); }

  // `starts` are the side's rows in the chain, and `partners` the other side's in the model.
  void set(const float* starts, const Factors& partners, double unit);

  Average& starts() { return starts_; }

  // Adds what is remembered of a row to its prior N(means + shifts, 1 / precisions).
  void add_to_prior(uint32_t row, float noise_precision, const float* means, float* shifts,
                    float* precisions) const;

  // Everything that set() changes.
  RunState state() { return {{"starts", starts_.state()}, {"slopes", squared_slopes_}}; }

 private:
  struct Missing {
    float ratings;
    float share;  // of all the row's ratings
  };

  Layout layout_;
  std::vector<Missing> rows_;
  Average starts_;
  Buffer<float> squared_slopes_;  // by coordinate, of a typical rating
};

// What the draws of a side's rows share in one sweep.
struct SweepInputs {
  uint64_t key = 0;
  float noise_precision = 0;  // alpha
  float average_weight = 0;   // this sweep's share of the running average
};

// The users or the items of the chain: the current draw of each row, and its running average.
// A rating's noise has the precision alpha a_u a_i, and a row's noise weight a is drawn with it.
class Side {
 public:
  // The prior of a noise weight has mean 1, and is worth this many ratings.
  static constexpr double kPseudoRatings = 20;

  // Both sets of ratings are filled, and must outlive the side. The average has `idle_rows` more
  // rows at its end: those that a warm start keeps, which have no ratings here and are never drawn.
  Side(Layout layout, const RatingRows& own, const RatingRows& other, const SamplerKernels& kernels,
       uint32_t idle_rows = 0, WarmPrior warm_prior = {});

  // Consecutive rows that take about equal work. They follow from the data alone.
  std::span<const Range> groups() const { return groups_; }

  // Draws rows given the other side, and returns their residuals' squares, weighted by a_u a_i.
  // Different rows may be drawn at once, and at the same time as the other side's prior.
  double draw_rows(Range range, const Side& other, const SweepInputs& inputs);

  // Draws one of prior().panels().
  void draw_prior(uint32_t panel, uint64_t key) {
    prior_.draw(panel, (offsets_.size() > 0 ? less_offsets_ : values_).data(), key);
  }
  // Moves a row's prior mean by these numbers, at coordinates from `first` on, until the row is
  // next drawn. use_offsets() comes first.
  void use_offsets();
  void set_offsets(uint32_t row, uint32_t first, std::span<const float> offsets);
  const Prior& prior() const { return prior_; }

  // Puts the chain's row at the factors and bias of `values`, which follows the layout.
  void set_row(uint32_t row, const float* values, float noise_weight);

  Partners partners() const {
    return {packed_biases_.size(), packed_factors_.data(), packed_biases_.data()};
  }
  Layout layout() const { return layout_; }
  uint32_t rows() const { return ratings_->rows(); }
  const float* values(uint32_t row) const { return &values_[size_t{row} * layout_.stride()]; }
  Average& average() { return average_; }
  WarmPrior& warm_prior() { return warm_prior_; }

  // Everything that draws change.
  RunState state();

 private:
  Layout layout_;
  const RatingRows* ratings_;
  SamplerKernels kernels_;
  std::vector<Range> groups_;
  Prior prior_;
  WarmPrior warm_prior_;
  Buffer<float> values_;
  Buffer<float> offsets_;
  Buffer<float> less_offsets_;  // the values
  Average average_;
  Buffer<float> noise_weights_;
  Buffer<uint32_t> packed_factors_;  // with the next, this side as Partners
  Buffer<uint32_t> packed_biases_;
};

}  // namespace tilemf::bpmf
