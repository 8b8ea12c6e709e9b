// The models that SGD fits to ratings. docs/models.md gives their objectives.
#pragma once

#include "core/families/family.h"
#include "core/kernels/sgd.h"

namespace tilemf::sgd {

const Family& mf_family();
const Family& biased_family();
const Family& pmf_family();

// All that tells the three apart.
SgdForm form_of(const Settings& settings);

}  // namespace tilemf::sgd
