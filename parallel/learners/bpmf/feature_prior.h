#pragma once

#include "core/families/bpmf/side.h"
#include "parallel/features/regression.h"

namespace tilemf::bpmf {

// The features' part of a side's prior mean. Both arguments must outlive it.
class FeaturePrior {
 public:
  FeaturePrior(const SideFeatures& features, Side& side);

  // Draws the map, given the side's rows and the rest of their prior, and moves their means.
  void draw(uint64_t key);
  RunState state() { return regression_.state(); }

 private:
  // Where a line of the regression starts in the layout.
  uint32_t first_of(uint32_t line) const;

  Side& side_;
  FeatureRegression regression_;
};

}  // namespace tilemf::bpmf
