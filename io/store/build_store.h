#pragma once

#include "core/ids.h"
#include "io/store/rating_log.h"
#include "io/store/store.h"

namespace tilemf {

class StripedRatings;

// Lays logged ratings out in blocks, on the threads of the current arena. `users` and `items` are
// the ids by the log's numbers. The log must not be empty. Unless pairs repeat, the store depends
// on the set of ratings alone: not on their order, their numbering, the threads or the
// workspace.
Store build_store(RatingLog log, const IdList& users, const IdList& items);

// Its second half. With `spill`, the columns go to files.
Store build_store(StripedRatings& ratings, const Workspace& workspace, bool spill);

}  // namespace tilemf
