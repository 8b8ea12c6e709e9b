// Chooses the test side of a log, for `split` and for holdouts alike.
#pragma once

#include "apps/library/call.h"
#include "io/events/hold_out.h"
#include "io/store/build_store.h"
#include "tilemf/dataset.h"

namespace tilemf {

// Whether this way of splitting goes by the order of events.
inline bool follows_time(std::optional<SplitBy> by) {
  return by == SplitBy::kTime || by == SplitBy::kLast;
}

// Before a split by time: warns of a store from a release that kept no events.
void warn_if_repeats_were_merged(const Store& store, const std::string& name, Call& call);

// A view of the log `name` in which `amount` is marked as held out. That is a share, or under
// kLast also a count. Throws DataError if the log lacks the times or the order that `by` needs.
Events hold_out(const Events& events, SplitBy by, double amount, const PairHash& hash,
                const std::string& name, const Call& call);

struct SplitStores {
  Store train;
  Store test;
};

// Throws DataError if a side has no events.
SplitStores split_stores(Events marked, const std::string& name, StoreParts parts,
                         const Call& call);

}  // namespace tilemf
