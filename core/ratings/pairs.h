// Blocked ratings, read by user as a log. It has one event for each pair, in no meaningful order.
#pragma once

#include "core/events/events.h"
#include "core/ratings/ratings.h"

namespace tilemf {

// Gives the time of the rating at a place in the blocks' columns.
using TimeAt = std::function<int64_t(uint64_t place)>;

// `owner` keeps the ratings alive. Reading in order transposes one stripe at a time. The first
// random access transposes all, and keeps the result.
Events pairs_of(const Ratings& ratings, const std::shared_ptr<const void>& owner,
                const TimeAt& time_at = {});

// The same without values, for which the transpose takes half the memory.
Events rated_items_of(const Ratings& ratings, const std::shared_ptr<const void>& owner);

}  // namespace tilemf
