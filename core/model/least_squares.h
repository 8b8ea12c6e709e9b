#pragma once

#include <span>
#include <vector>

#include "core/families/family.h"

namespace tilemf {

// The term sum over k of weights[k] (x[k] - centre[k])^2, where x is a user's factors and then
// bias.
struct Ridge {
  std::vector<double> weights;
  std::vector<double> centre;
};

// The x that minimizes a user's squared errors under the model's link, plus the ridge term. Under
// the identity link, each error may have a weight.
std::vector<float> solve_least_squares(const Factorization& model,
                                       std::span<const ItemRating> ratings, const Ridge& ridge,
                                       bool with_bias, std::span<const double> weights = {});

// Under the identity link, and without a bias or a centre, that x is a sum with a term for each
// rating. This gives the product of each listed item with each term.
std::vector<std::vector<double>> terms_of_scores(const Factorization& model,
                                                 std::span<const ItemRating> ratings,
                                                 const Ridge& ridge,
                                                 std::span<const double> weights,
                                                 const Ranking& listed);

}  // namespace tilemf
