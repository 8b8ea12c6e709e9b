#pragma once

#include <cstdint>
#include <vector>

#include "core/ids.h"
#include "core/ratings/ratings.h"
#include "io/store/census.h"

namespace tilemf {

// The rows that the users, or the items, will have in a store.
struct PlannedAxis {
  IdList ids;
  std::vector<uint32_t> counts;  // repeats included
  std::vector<uint32_t> bounds;
  std::vector<uint32_t> rows;  // by the source's numbers

  Axis view() const { return {&ids, counts, bounds}; }
  uint32_t stripes() const { return view().stripes(); }
  uint64_t ratings_in(uint32_t stripe) const;
  uint64_t ratings_in_largest_stripe() const;
};

struct StorePlan {
  // `user_ids` and `item_ids` go by the source's numbers. The census must have a rating.
  StorePlan(Census counted, const IdList& user_ids, const IdList& item_ids);

  // At most, for fans need fewer items.
  uint64_t column_bytes() const;

  Census census;  // without its counts
  PlannedAxis users;
  PlannedAxis items;
};

}  // namespace tilemf
