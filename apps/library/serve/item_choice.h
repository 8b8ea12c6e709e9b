#pragma once

#include "apps/library/call.h"
#include "core/model/factorization.h"
#include "tilemf/model.h"

namespace tilemf {

// An ItemFilter, matched to a model.
struct ItemChoice {
  // Warns of the ids that the model lacks. Throws if the filter's lists leave no item.
  static ItemChoice of(const ItemFilter& filter, const Model::State& state, Call& call);

  // The chosen rows, in the order that settles ties. Throws if there are none.
  std::vector<uint32_t> candidates(const Factors& items) const;

  bool operator==(const ItemChoice&) const = default;

  uint32_t min_ratings = 1;
  std::vector<bool> allowed{};  // by row; empty where all are
};

// Throws UsageError for a list's length of 0.
void validate_top(uint32_t top);

}  // namespace tilemf
