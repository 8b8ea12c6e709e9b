#pragma once

#include <cstdint>
#include <vector>

#include "core/model/model.h"
#include "core/model/rated_items.h"

namespace tilemf {

// Users who were not in training, fitted to a model's items. Their rows are those of their ratings.
// Ratings of items that the model does not know are left out, in the counts too.
struct NewUsers {
  Factors factors;
  std::vector<uint32_t> items;  // what each rated, user after user

  // A view of `items`.
  RatedItems rated() const { return {bounds_of(factors.counts), items}; }
};

NewUsers fold_in(const Model& model, const Ratings& ratings);

}  // namespace tilemf
