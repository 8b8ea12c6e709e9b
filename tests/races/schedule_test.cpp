// Built with ThreadSanitizer, on plain threads. Stripes are counters without locks, so two blocks
// that share a stripe and are not ordered are a reported race, whether or not they happen to meet.
#include "parallel/schedule/schedule.h"

#include <numeric>

#include <gtest/gtest.h>

#include "core/random.h"

namespace tilemf {
namespace {

EpochPlan plan_grid(uint32_t users, uint32_t items) {
  const auto first = [](uint32_t count) {
    std::vector<uint32_t> stripes(count);
    std::iota(stripes.begin(), stripes.end(), 0);
    return stripes;
  };
  return plan_epoch(first(users), first(items), users + items);
}

template <class Visit>
void run_on(uint32_t threads, const EpochPlan& plan, Scheduler scheduler, const Visit& visit) {
  EpochRun run(plan, scheduler);
  std::vector<std::jthread> workers;
  workers.reserve(threads);
  for (uint32_t thread = 0; thread < threads; ++thread)
    workers.emplace_back([&] { run.work(visit); });
}

// Above 256 user stripes, an epoch takes them in several windows.
constexpr std::pair<uint32_t, uint32_t> kGrids[] = {{1, 1},  {1, 5},   {7, 1},   {2, 2},
                                                    {13, 9}, {70, 66}, {257, 3}, {515, 9}};

class Threads : public testing::TestWithParam<uint32_t> {};

TEST_P(Threads, DsgdGivesEachStripeTheSerialOrder) {
  for (const auto& [users, items] : kGrids) {
    const EpochPlan plan = plan_grid(users, items);
    const auto histories = [&, rows = users, columns = items](uint32_t threads) {
      std::vector<uint64_t> stripes(rows + columns);
      run_on(threads, plan, Scheduler::kDsgd, [&](uint32_t /*pass*/, uint32_t user, uint32_t item) {
        const uint64_t both = mix(stripes[user] + mix(stripes[rows + item] + item) + user);
        stripes[user] = both;
        stripes[rows + item] = both + 1;
      });
      return stripes;
    };
    EXPECT_EQ(histories(GetParam()), histories(1)) << users << " x " << items;
  }
}

TEST_P(Threads, EachBlockIsVisitedOnce) {
  for (const Scheduler scheduler : {Scheduler::kDsgd, Scheduler::kHogwild}) {
    for (const auto& [users, items] : kGrids) {
      std::vector<int> visits(users * items);
      run_on(GetParam(), plan_grid(users, items), scheduler,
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
