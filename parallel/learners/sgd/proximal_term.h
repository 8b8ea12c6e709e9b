#pragma once

#include <cstdint>

#include "core/model/factorization.h"

namespace tilemf {

class WarmStart;

// A model keeps no ratings, so a warm start on the new ones alone would fit those and forget the
// rest. This stands in for the absent ratings: it holds each old row near its old value, the more
// firmly the more of its ratings are absent. A row whose ratings are all present moves freely. It
// is for the SGD models: bpmf puts the same into its prior.
class ProximalTerm {
 public:
  // Both must outlive it.
  ProximalTerm(const WarmStart& start, const Ratings& ratings);

  // Call it after each epoch, which counts from 0.
  void apply(Factorization& model, uint32_t epoch) const;

 private:
  const WarmStart& start_;
  const Ratings& ratings_;
  double user_curvature_;
  double item_curvature_;
};

}  // namespace tilemf
