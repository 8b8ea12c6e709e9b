// The model that a warm start begins from.
#pragma once

#include "apps/library/serve/model.h"
#include "parallel/train/warm_start.h"

namespace tilemf {

// Gives the options the old model's kind, link and rank. Throws DataError if they ask for others.
void adopt_shape(const Model::State& old, ModelOptions& options);

// Matches the old model to new ratings from `source`, and reports what is new and what does not
// fit.
WarmStart match_old_model(const Model::State& old, Store& ratings, const Data& data, Call& call);

}  // namespace tilemf
