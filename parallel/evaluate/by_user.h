#pragma once

#include "core/ratings/sparse_rows.h"
#include "parallel/runtime/threads.h"

namespace tilemf {

// A row for each user, with project(rating) of each of their ratings for which that has a value.
template <class T, class Project>
SparseRows<T> rows_by_user(const Ratings& ratings, const Project& project) {
  SparseRows<T> rows(ratings.users.counts);
  for_each_index(ratings.users.stripes(), [&](size_t stripe) {
    ratings.for_each_in_stripe(static_cast<uint32_t>(stripe), [&](const Rating& rating) {
      if (const std::optional<T> entry = project(rating)) rows.push_back(rating.user, *entry);
    });
  });
  return rows;
}

}  // namespace tilemf
