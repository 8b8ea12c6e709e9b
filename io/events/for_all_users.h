#pragma once

#include <tbb/enumerable_thread_specific.h>
#include <tbb/parallel_for.h>

#include "core/events/events.h"

namespace tilemf {

// Calls visit(state, one user's events) for all users, on the threads of the current arena. Each
// thread has a State of its own, and these are returned.
template <class State, class Visit>
std::vector<State> for_all_users(const Events& events, const Visit& visit) {
  tbb::enumerable_thread_specific<std::pair<EventReader, State>> threads;
  tbb::parallel_for(size_t{0}, events.parts(), [&](size_t part) {
    State& state = threads.local().second;
    events.for_each_user(part, threads.local().first,
                         [&](uint32_t /*user*/, std::span<Event> own) { visit(state, own); });
  });
  std::vector<State> states;
  for (auto& thread : threads) states.push_back(std::move(thread.second));
  return states;
}

}  // namespace tilemf
