#pragma once

#include <cstdint>
#include <vector>

#include "core/model/factorization.h"
#include "core/ranking/top_list.h"

namespace tilemf {

// The `top` other candidates whose vectors have the largest cosine with that of `item`. A vector of
// zeros has the cosine 0 with every other.
Ranking similar_items(const Factors& items, const std::vector<uint32_t>& candidates, uint32_t item,
                      uint32_t top);

}  // namespace tilemf
