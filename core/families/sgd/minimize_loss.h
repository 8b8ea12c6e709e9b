#pragma once

#include "core/model/least_squares.h"

namespace tilemf::sgd {

// As solve_least_squares(), for any loss and for non-negative factors. The ridge's centre is 0.
std::vector<float> minimize_loss(const Factorization& model, std::span<const ItemRating> ratings,
                                 const Ridge& ridge, bool with_bias);

}  // namespace tilemf::sgd
