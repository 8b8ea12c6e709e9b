#pragma once

#include "core/ratings/split.h"
#include "io/store/rating_log.h"
#include "io/store/store.h"
#include "io/store/workspace.h"

namespace tilemf {

// Each side is a store of its own, with only the users and items that have a rating there.
struct SplitStore {
  Store train;
  Store test;
};

SplitStore split_store(const Store& ratings, const HeldOut& held_out,
                       const Workspace& workspace = {});

// The stores that random_share and split_store would give, but sooner, and without times.
SplitStore hold_out(const Store& ratings, double fraction, uint64_t seed,
                    const Workspace& workspace = {});

// The same for the store that build_store would make of the log, which is never made. `duplicates`
// becomes the number of lines that repeat a pair.
SplitStore hold_out(RatingLog log, const IdList& users, const IdList& items, double fraction,
                    uint64_t seed, uint64_t& duplicates);

}  // namespace tilemf
