#pragma once

#include "core/ratings/split.h"
#include "io/store/store.h"
#include "io/store/workspace.h"

namespace tilemf {

struct SplitStore {
  Store train;
  Store test;
};

// Each side is a store of its own, with only the users and items that have a rating there.
SplitStore split_store(const Store& ratings, const HeldOut& held_out,
                       const Workspace& workspace = {});

}  // namespace tilemf
