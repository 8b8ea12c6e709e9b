#pragma once

#include "core/model/trained_model.h"
#include "io/store/store.h"
#include "io/store/workspace.h"

namespace tilemf {

// Whether a pair that a ranking model has, and `fresh` has too, gets the sum of its values.
// Otherwise it gets the fresh one, if there is one.
bool adds_to_old_values(const Factorization& old, const RatingStats& fresh,
                        std::optional<Duplicates> asked);

// The pairs that a ranking model was trained on, together with `fresh`.
Store with_old_pairs(const TrainedModel& old, const Ratings& fresh, bool adds,
                     const Workspace& workspace);

}  // namespace tilemf
