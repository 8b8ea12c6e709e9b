#pragma once

#include "apps/library/call.h"
#include "core/model/factorization.h"
#include "tilemf/model.h"

namespace tilemf {

// An ItemFilter, matched to a model.
struct ItemChoice {
  // Warns of the ids that the model lacks.
  static ItemChoice of(const ItemFilter& filter, const Model::State& state, Call& call);

  // Whether the filter's lists of ids leave no item.
  bool allows_none() const;
  // The chosen rows, in the order that settles ties. Throws if `min_ratings` is why there are none.
  std::vector<uint32_t> candidates(const Factors& items) const;

  bool operator==(const ItemChoice&) const = default;

  uint32_t min_ratings = 1;
  std::vector<bool> allowed{};  // by row; empty where all are
};

// Throws UsageError for a list's length of 0.
void validate_top(uint32_t top);

}  // namespace tilemf
