#pragma once

#include "apps/cli/output/summary.h"
#include "io/store/store.h"

namespace tilemf {

// Deals the ratings into equal random folds, and validates on each a model trained on the others.
RunSummary cross_validate(const Settings& settings, const Store& ratings, const Kernels& kernels,
                          uint32_t folds, const RunOptions& options);

}  // namespace tilemf
