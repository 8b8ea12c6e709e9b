#pragma once

#include "core/families/family.h"
#include "core/ratings/sparse_rows.h"

namespace tilemf {

// Users who were not in training, fitted to a model's items. Their rows are those of their ratings.
// Ratings of items that the model does not know are left out, in the counts too.
struct FoldedUsers {
  Factors factors;
  SparseRows<uint32_t> seen;
  SparseRows<ItemRating> ratings{};
};

// `item_rows` has the model's row, or kUnknownRow, for each item of `ratings`.
FoldedUsers fold_in(const Factorization& model, const Ratings& ratings,
                    std::span<const uint32_t> item_rows);

}  // namespace tilemf
