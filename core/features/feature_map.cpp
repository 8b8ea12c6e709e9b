#include "core/features/feature_map.h"

#include "core/model/factorization.h"

namespace tilemf {

void FeatureMap::apply(std::span<const FeatureEntry> features, std::span<float> vector,
                       float& bias) const {
  const size_t width = vector.size() + 1;
  std::vector<float> sum(weights.end() - width, weights.end());
  for (const auto& [feature, value] : features) {
    for (size_t k = 0; k < width; ++k) sum[k] += value * weights[feature * width + k];
  }
  for (float& value : sum) value = std::clamp(value, -kMaxParameter, kMaxParameter);
  std::copy_n(sum.begin(), vector.size(), vector.begin());
  bias = sum.back();
}

}  // namespace tilemf
