// Bayesian personalized ranking. For each observed pair (u, i), and an item j drawn at random, it
// takes a step of SGD on
//
//   w (-log sigmoid(p.(q_i - q_j))  +  reg (|p|^2 + |q_i|^2 + |q_j|^2) / 2)
//
// where w is the pair's strength, scaled to a mean of 1.
#pragma once

#include "core/families/family.h"

namespace tilemf::bpr {

const Family& family();

}  // namespace tilemf::bpr
