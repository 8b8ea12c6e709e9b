#pragma once

#include <cstdint>
#include <vector>

#include "core/model/factorization.h"
#include "core/ranking/top_list.h"

namespace tilemf {

// The rows of the items that lists may hold: those with at least `min_ratings` training ratings.
// They come in the order that settles ties: the most rated first, then by id.
std::vector<uint32_t> candidate_items(const Factors& items, uint32_t min_ratings);

// The `min_ratings` where the user gives none: 1 for a ranking model. Otherwise the highest scores
// belong to items that a few people rated, and all by chance well; the more users, the more such
// items. It is the square root of the number of users, but low enough to leave a wide choice. It
// follows from the model alone, so that a short list is the head of a long one.
uint32_t default_min_ratings(const Factorization& model);

// The `top` other candidates whose vectors have the largest cosine with that of `item`. A vector of
// zeros has the cosine 0 with every other.
Ranking similar_items(const Factors& items, const std::vector<uint32_t>& candidates, uint32_t item,
                      uint32_t top);

}  // namespace tilemf
