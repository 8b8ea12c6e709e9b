#pragma once

#include <string>

#include "core/model/factorization.h"

namespace tilemf {

// Writes NumPy arrays, id lists and model.json into `folder`, which is made if it is missing. No
// file there is replaced until all are written.
void export_model(const Factorization& model, const std::string& folder);

}  // namespace tilemf
