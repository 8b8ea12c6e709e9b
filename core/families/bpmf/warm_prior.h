#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "core/families/bpmf/average.h"
#include "core/families/bpmf/kernels.h"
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

}  // namespace tilemf::bpmf
