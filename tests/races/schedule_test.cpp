// Built with ThreadSanitizer, on plain threads. Stripes are counters without locks, so two blocks
// that share a stripe and are not ordered are a reported race, whether or not they happen to meet.
#include "parallel/schedule/schedule.h"

#include <numeric>
#include <tuple>

#include <gtest/gtest.h>

#include "core/random.h"

namespace tilemf {
namespace {

enum class Order { kFronts, kStaggered };

EpochPlan plan_grid(uint32_t users, uint32_t items, Order order) {
  const auto first = [](uint32_t count) {
    std::vector<uint32_t> stripes(count);
    std::iota(stripes.begin(), stripes.end(), 0);
    return stripes;
  };
  return order == Order::kFronts ? plan_fronts(first(users), first(items), users + items)
                                 : plan_staggered(first(users), first(items), users + items);
}

template <class Visit>
void run_on(uint32_t threads, const EpochPlan& plan, Scheduler scheduler, const Visit& visit) {
  EpochRun run(plan, scheduler);
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (uint32_t thread = 0; thread < threads; ++thread)
    workers.emplace_back([&] { run.work(visit); });
}

// Above 256 user stripes, fronts take them in several windows.
constexpr std::tuple<uint32_t, uint32_t, Order> kGrids[] = {
    {1, 1, Order::kFronts},      {1, 5, Order::kFronts},     {7, 1, Order::kFronts},
    {2, 2, Order::kFronts},      {13, 9, Order::kFronts},    {70, 66, Order::kFronts},
    {257, 3, Order::kFronts},    {515, 9, Order::kFronts},   {1, 5, Order::kStaggered},
    {7, 1, Order::kStaggered},   {5, 2, Order::kStaggered},  {13, 9, Order::kStaggered},
    {70, 66, Order::kStaggered}, {300, 8, Order::kStaggered}};

class Threads : public testing::TestWithParam<uint32_t> {};

TEST_P(Threads, DsgdGivesEachStripeTheSerialOrder) {
  for (const auto& [users, items, order] : kGrids) {
    const EpochPlan plan = plan_grid(users, items, order);
    // Each stripe keeps a hash of all the blocks that came before, in their order.
    const auto add_block = [rows = users](std::vector<uint64_t>& stripes, uint32_t user,
                                          uint32_t item) {
      const uint64_t both = mix(stripes[user] + mix(stripes[rows + item] + item) + user);
      stripes[user] = both;
      stripes[rows + item] = both + 1;
    };
    std::vector<uint64_t> serial(users + items);
    for (const Pass& pass : plan.passes) {
      for (uint32_t place = pass.first; place < pass.end(); ++place) {
        add_block(serial, pass.user_stripe, plan.item_order[place]);
      }
    }
    std::vector<uint64_t> scheduled(users + items);
    run_on(
        GetParam(), plan, Scheduler::kDsgd,
        [&](uint32_t /*pass*/, uint32_t user, uint32_t item) { add_block(scheduled, user, item); });
    EXPECT_EQ(scheduled, serial) << users << " x " << items;
  }
}

TEST_P(Threads, EachBlockIsVisitedOnce) {
  for (const Scheduler scheduler : {Scheduler::kDsgd, Scheduler::kHogwild}) {
    for (const auto& [users, items, order] : kGrids) {
      std::vector<int> visits(users * items);
      run_on(GetParam(), plan_grid(users, items, order), scheduler,
             [&, columns = items](uint32_t /*pass*/, uint32_t user, uint32_t item) {
               ++visits[user * columns + item];
             });
      EXPECT_EQ(visits, std::vector(visits.size(), 1)) << users << " x " << items;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Schedule, Threads, testing::Values(1, 2, 3, 4, 8, 16, 33, 64));

}  // namespace
}  // namespace tilemf
