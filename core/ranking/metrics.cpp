#include "core/ranking/metrics.h"

#include <algorithm>
#include <cmath>

namespace tilemf {

ListFigures figures_of(const Ranking& list, std::span<const uint32_t> relevant, uint32_t top) {
  const auto discount = [](size_t place) { return 1 / std::log2(static_cast<double>(place + 1)); };
  double hits = 0;
  double gain = 0;
  double precisions = 0;
  double reciprocal = 0;
  for (size_t place = 1; place <= std::min<size_t>(top, list.size()); ++place) {
    if (!std::ranges::binary_search(relevant, list[place - 1].item)) continue;
    if (++hits == 1) reciprocal = 1 / static_cast<double>(place);
    gain += discount(place);
    precisions += hits / static_cast<double>(place);
  }
  const size_t most_hits = std::min<size_t>(top, relevant.size());
  double ideal_gain = 0;
  for (size_t place = 1; place <= most_hits; ++place) ideal_gain += discount(place);
  return {hits / top,          hits / static_cast<double>(relevant.size()), gain / ideal_gain,
          std::min(hits, 1.0), precisions / static_cast<double>(most_hits), reciprocal};
}

}  // namespace tilemf
