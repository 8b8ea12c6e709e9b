#pragma once

#include "core/model/trained_model.h"
#include "io/store/store.h"
#include "io/store/workspace.h"

namespace tilemf {

// All the pairs that a ranking model was trained on, together with `fresh`. Where both have a pair,
// a fresh value replaces the old one, but counts of lines add up.
Store with_old_pairs(const TrainedModel& old, const Ratings& fresh, const Workspace& workspace);

}  // namespace tilemf
