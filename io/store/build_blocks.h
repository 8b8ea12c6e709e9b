#pragma once

#include "io/store/store.h"
#include "io/store/store_plan.h"
#include "io/store/workspace.h"

namespace tilemf {

// Derives the blocks from a log whose rows and parts are those of `plan`, by merging its repeated
// pairs. Throws, naming `source`, if a sum is too large for a rating.
Store build_blocks(const Events& events, const std::shared_ptr<StorePlan>& plan,
                   const std::string& source, const Workspace& workspace);

// The same store without its blocks. The last bits of its mean and deviation depend on the threads,
// so those are only for reports.
Store summarize(const Events& events, const std::shared_ptr<StorePlan>& plan,
                const std::string& source);

}  // namespace tilemf
