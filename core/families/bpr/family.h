// Bayesian personalized ranking. For each observed pair (u, i), and an item j drawn at random, it
// takes a step of SGD on
//
//   w (-log sigmoid(p.(q_i - q_j))  +  reg (|p - m|^2 + |q_i|^2 + |q_j|^2) / 2)
//
// where w is the pair's strength, scaled to a mean of 1, and m is user_centre().
#pragma once

#include "core/families/family.h"

namespace tilemf::bpr {

const Family& family();

// The point toward which the penalty pulls each user. Up to the usual regularization it is 0. The
// excess of a stronger one pulls toward the mean user, so that it leaves the popular items in the
// lists, and not noise.
Buffer<float> user_centre(const Factorization& model);

}  // namespace tilemf::bpr
