// Two measures of the ratings' shape, on which the default settings rest.
#pragma once

#include <cmath>

#include "core/ratings/ratings.h"

namespace tilemf {

// A random sparse matrix of N entries has singular values up to sqrt(N / U) + sqrt(N / I) times
// their spread. A penalty of that order keeps noise out of the factors, and lets signal in.
inline double noise_edge(const Ratings& ratings) {
  const auto count = static_cast<double>(ratings.size());
  return std::sqrt(count / ratings.users.rows()) + std::sqrt(count / ratings.items.rows());
}

// The same edge for a penalty that counts at every rating. It grows as ratings get sparser.
inline double sparseness(const Ratings& ratings) {
  const auto count = static_cast<double>(ratings.size());
  return std::sqrt(ratings.users.rows() / count) + std::sqrt(ratings.items.rows() / count);
}

}  // namespace tilemf
