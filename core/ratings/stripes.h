#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/ids.h"

namespace tilemf {

struct Grid {
  uint32_t user_stripes = 1;
  uint32_t item_stripes = 1;
};

// The grid follows from the data alone, never from the machine, so that a model does too.
Grid choose_grid(uint64_t ratings, uint32_t users, uint32_t items);

struct StripePlan {
  std::vector<uint32_t> order;  // for each row, the entry of `ids` that goes there
  std::vector<uint32_t> bounds;
};

// Deals ids into stripes of equal rating counts, the most rated first in each. Ids with no rating
// are left out. The plan depends on the ids and their counts, and not on the order they come in.
StripePlan plan_stripes(const IdList& ids, std::span<const uint32_t> counts, uint32_t stripes);

}  // namespace tilemf
