#pragma once

#include <functional>
#include <vector>

#include "io/store/store.h"
#include "io/store/workspace.h"

namespace tilemf::test {

// A store of these events, whose ids are their user and item numbers. Rows are in another order.
Store store_of(std::vector<Event> events, bool has_times = false);

// A store of the events that are marked as held out, or of the others.
Store side_store(const Events& marked, bool held_out, const Workspace& workspace = {});

// Visits the ratings of the blocks in their stored order, as events without times.
void for_each_rating(const Ratings& ratings, const std::function<void(const Event&)>& visit);

// The same, with the time of each pair's latest event.
void for_each_timed_rating(const Store& store, const std::function<void(const Event&)>& visit);

}  // namespace tilemf::test
