#include "tests/support/ratings.h"

#include <algorithm>
#include <map>

#include "io/store/build_store.h"

namespace tilemf::test {

Store store_of(std::vector<Event> events, bool has_times) {
  IdList ids;
  for (Event& event : events) {
    while (ids.size() <= std::max(event.user, event.item))
      ids.push_back(std::to_string(ids.size()));
    if (!has_times) event.set_time({});
  }
  EventLog log;
  log.append(0, events);
  return build_store(std::move(log), {ids, ids, {.has_times = has_times}});
}

Store side_store(const Events& marked, bool held_out, const Workspace& workspace) {
  return stores_of_sides(marked, "a side", workspace).at(held_out ? 1 : 0).value();
}

void for_each_rating(const Ratings& ratings, const std::function<void(const Event&)>& visit) {
  for (uint32_t stripe = 0; stripe < ratings.users.stripes(); ++stripe) {
    ratings.for_each_in_stripe(By::kUser, stripe, [&](uint32_t user, uint32_t item, uint64_t at) {
      visit({user, item, ratings.value(at)});
    });
  }
}

void for_each_timed_rating(const Store& store, const std::function<void(const Event&)>& visit) {
  std::map<std::pair<uint32_t, uint32_t>, Time> latest;
  store.events.for_each_user([&](uint32_t user, std::span<const Event> own) {
    for (const Event& event : own) latest[{user, event.item}] = event.when();
  });
  for_each_rating(store, [&](Event rating) {
    rating.set_time(latest.at({rating.user, rating.item}));
    visit(rating);
  });
}

}  // namespace tilemf::test
