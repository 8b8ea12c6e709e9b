// Bayesian PMF, by Gibbs sampling. docs/bpmf.md gives the model.
#pragma once

#include "core/families/family.h"

namespace tilemf::bpmf {

const Family& family();

}  // namespace tilemf::bpmf
