#include "core/ranking/candidates.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "core/families/family.h"
#include "core/model/factorization.h"

namespace tilemf {

std::vector<uint32_t> candidate_items(const Factors& items, uint32_t min_ratings) {
  std::vector<uint32_t> rows = rows_by_id(items.ids);
  std::erase_if(rows, [&](uint32_t row) { return items.counts[row] < min_ratings; });
  std::ranges::stable_sort(rows, std::greater(), [&](uint32_t row) { return items.counts[row]; });
  return rows;
}

uint32_t default_min_ratings(const Factorization& model) {
  constexpr size_t kFewestItems = 1000;
  if (model.items.rows() <= kFewestItems || family_of(model.settings.model).ranks()) return 1;
  std::vector<uint32_t> counts = model.items.counts;
  uint32_t* const last_kept = &counts[kFewestItems - 1];
  std::nth_element(counts.data(), last_kept, counts.data() + counts.size(), std::greater());
  return std::min(*last_kept, static_cast<uint32_t>(std::sqrt(model.users.rows())));
}

Ranking similar_items(const Factors& items, const std::vector<uint32_t>& candidates, uint32_t item,
                      uint32_t top) {
  const double length = row_length(items, item);
  TopList list(top);
  for (uint32_t place = 0; place < candidates.size(); ++place) {
    const uint32_t other = candidates[place];
    if (other == item) continue;
    const double lengths = length * row_length(items, other);
    list.offer(place,
               lengths > 0 ? static_cast<float>(row_product(items, item, other) / lengths) : 0);
  }
  return std::move(list).finish(candidates);
}

}  // namespace tilemf
