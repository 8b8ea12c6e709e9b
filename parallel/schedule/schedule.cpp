#include "parallel/schedule/schedule.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <queue>
#include <utility>

#include "core/random.h"

namespace tilemf {
namespace {

// Threads that follow each other through the same item stripes form a wavefront, which takes as
// many blocks to start as it has threads. Several fronts over separate item stripes start sooner.
// The price is that each user stripe comes into cache once for every front.
uint32_t count_fronts(size_t user_stripes, size_t item_stripes, size_t most) {
  return static_cast<uint32_t>(std::clamp<size_t>(std::min(user_stripes, item_stripes), 1, most));
}

std::vector<uint32_t> all_stripes(const Axis& axis) {
  std::vector<uint32_t> stripes(axis.stripes());
  std::iota(stripes.begin(), stripes.end(), 0);
  return stripes;
}

}  // namespace

EpochPlan plan_epoch(std::vector<uint32_t> user_stripes, std::vector<uint32_t> item_stripes,
                     uint64_t key, uint32_t most_fronts) {
  Random random(key);
  random.shuffle(std::span(user_stripes));
  random.shuffle(std::span(item_stripes));
  const auto users = static_cast<uint32_t>(user_stripes.size());
  const auto items = static_cast<uint32_t>(item_stripes.size());
  const uint32_t fronts = count_fronts(users, items, most_fronts);

  EpochPlan plan{std::move(item_stripes), {}};
  std::vector<uint32_t> last_in_front(fronts, kNoPass);
  // A window of user stripes goes through all fronts before the next starts. So a store that
  // outgrows memory is read once an epoch, and not once for every front.
  constexpr uint32_t kWindowStripes = 256;
  const uint64_t windows = (users + kWindowStripes - 1) / kWindowStripes;
  for (uint64_t window = 0; window < windows; ++window) {
    const auto begin = static_cast<uint32_t>(users * window / windows);
    const auto end = static_cast<uint32_t>(users * (window + 1) / windows);
    for (uint32_t round = 0; round < fronts; ++round) {
      for (uint32_t place = begin; place < end; ++place) {
        const auto at = static_cast<uint32_t>(plan.passes.size());
        const uint32_t front = (place + round) % fronts;
        const uint32_t first = items * front / fronts;
        plan.passes.push_back({.user_stripe = user_stripes[place],
                               .first = first,
                               .blocks = items * (front + 1) / fronts - first,
                               .after_user = round > 0 ? at - (end - begin) : kNoPass,
                               .after_items = std::exchange(last_in_front[front], at)});
      }
    }
  }
  return plan;
}

EpochPlan plan_epoch(const Ratings& ratings, uint64_t seed, uint32_t epoch) {
  return plan_epoch(all_stripes(ratings.users), all_stripes(ratings.items),
                    stream_key(seed, Purpose::kOrder, epoch));
}

double simulate_speedup(const EpochPlan& plan, const Ratings& ratings, uint32_t threads) {
  // Each of these holds the time, counted in ratings, at which something is next free.
  std::priority_queue<uint64_t, std::vector<uint64_t>, std::greater<>> idle;
  for (uint32_t thread = 0; thread < threads; ++thread) idle.push(0);
  std::vector<uint64_t> users(ratings.users.stripes());
  std::vector<uint64_t> items(ratings.items.stripes());
  for (const Pass& pass : plan.passes) {
    uint64_t now = std::max(idle.top(), users[pass.user_stripe]);
    idle.pop();
    for (const uint32_t stripe : std::span(plan.item_order).subspan(pass.first, pass.blocks)) {
      now = std::max(now, items[stripe]) + ratings.block(pass.user_stripe, stripe).size();
      items[stripe] = now;
    }
    users[pass.user_stripe] = now;
    idle.push(now);
  }
  return static_cast<double>(ratings.size()) / static_cast<double>(std::ranges::max(users));
}

}  // namespace tilemf
