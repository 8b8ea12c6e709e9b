#include "parallel/learners/bpmf/feature_prior.h"

#include "parallel/runtime/threads.h"

namespace tilemf::bpmf {

FeaturePrior::FeaturePrior(const SideFeatures& features, Side& side)
    : side_(side), regression_(features, side.layout().rank, std::vector(side.rows(), 1.0F)) {
  side.use_offsets();
}

uint32_t FeaturePrior::first_of(uint32_t line) const {
  return line + 1 < regression_.lines() ? line * kLineFloats : side_.layout().bias();
}

void FeaturePrior::draw(uint64_t key) {
  const Prior& prior = side_.prior();
  regression_.set_targets([&](uint32_t row, uint32_t line) {
    const uint32_t first = first_of(line);
    FeatureRegression::Line gaps;
    for (uint32_t k = 0; k < kLineFloats; ++k) {
      gaps[k] = side_.values(row)[first + k] - prior.shifts(row)[first + k];
    }
    return gaps;
  });
  const Layout layout = side_.layout();
  std::vector<FeatureRegression::Line> precisions(regression_.lines());
  for (uint32_t k = 0; k < layout.rank; ++k) {
    precisions[k / kLineFloats][k % kLineFloats] = prior.precisions()[k];
  }
  precisions.back()[0] = prior.precisions()[layout.bias()];
  regression_.sweep(precisions, key);
  for_each_index(regression_.lines(), [&](size_t number) {
    const auto line = static_cast<uint32_t>(number);
    for (uint32_t row = 0; row < side_.rows(); ++row) {
      side_.set_offsets(row, first_of(line), regression_.effect(row, line));
    }
  });
}

}  // namespace tilemf::bpmf
