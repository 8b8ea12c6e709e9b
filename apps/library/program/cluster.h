#pragma once

#include "parallel/cluster/cluster.h"
#include "tilemf/fit.h"

namespace tilemf {

// fit(), shared by the processes of `cluster`. All must call it alike, and
// only the first one's model is whole.
FitResult fit_on(Cluster& cluster, const Data& data, const ModelOptions& options,
                 const FitOptions& run, const Context& context);

}  // namespace tilemf
