#include "parallel/schedule/schedule.h"

#include <numeric>
#include <utility>

#include <gtest/gtest.h>

#include "io/store/write_ratings.h"
#include "parallel/learners/sgd/sgd_learner.h"
#include "parallel/runtime/threads.h"
#include "tests/support/ratings.h"

namespace tilemf {
namespace {

const Store& skewed_ratings() {
  static const Store store = synthesize_store(custom_shape(4000, 2000, 400'000), 1);
  return store;
}

TEST(EpochOrder, ChangesWithTheEpochAndTheSeed) {
  const auto order = [](uint64_t seed, uint32_t epoch) {
    return plan_epoch(skewed_ratings(), seed, epoch).item_order;
  };
  EXPECT_EQ(order(1, 0), order(1, 0));
  EXPECT_NE(order(1, 0), order(1, 1));
  EXPECT_NE(order(1, 0), order(2, 0));
}

// With a step of 0 the model stays at zero, so an epoch's squared error is the sum of r^2.
TEST(EpochOrder, VisitsEachRatingOnce) {
  double expected = 0;
  skewed_ratings().for_each([&](const Rating& rating) { expected += rating.value * rating.value; });
  for (const Scheduler scheduler : {Scheduler::kDsgd, Scheduler::kHogwild}) {
    for (const uint32_t threads : {1, 3, 64}) {
      SgdLearner learner({{.model = ModelKind::kMf, .rank = 4, .epochs = 1, .scheduler = scheduler},
                          skewed_ratings(),
                          kernels_for(Isa::kAuto)});
      with_thread_limit(threads, [&] {
        EXPECT_EQ(learner.run_blocks(plan_epoch(skewed_ratings(), 1, 0), 0), expected);
      });
    }
  }
}

// So a store that outgrows memory is read once an epoch.
TEST(EpochOrder, HasAtMost256UserStripesUnderWayAndLinksPassesAcrossThem) {
  constexpr uint32_t kItemStripes = 9;
  for (const uint32_t count : {256, 257, 512, 513, 2000}) {
    SCOPED_TRACE(count);
    std::vector<uint32_t> stripes(count);
    std::iota(stripes.begin(), stripes.end(), 0);
    const EpochPlan plan =
        plan_epoch(stripes, {stripes.begin(), stripes.begin() + kItemStripes}, 1);
    std::vector<uint32_t> last_of_user(count, kNoPass);
    std::vector<uint32_t> last_of_item(kItemStripes, kNoPass);
    std::vector<uint32_t> blocks_done(count);
    uint32_t under_way = 0;
    for (uint32_t at = 0; at < plan.passes.size(); ++at) {
      const Pass& pass = plan.passes[at];
      ASSERT_EQ(pass.after_user, std::exchange(last_of_user[pass.user_stripe], at));
      for (const uint32_t item : std::span(plan.item_order).subspan(pass.first, pass.blocks)) {
        ASSERT_EQ(pass.after_items, std::exchange(last_of_item[item], at));
      }
      uint32_t& done = blocks_done[pass.user_stripe];
      if (done == 0) ++under_way;
      ASSERT_LE(under_way, 256);
      done += pass.blocks;
      if (done == kItemStripes) --under_way;
    }
    EXPECT_EQ(blocks_done, std::vector(count, kItemStripes));
  }
}

TEST(LinearDecay, HoldsForAnEpochAndEndsAtZero) {
  const Settings settings{.epochs = 5};
  EXPECT_EQ(share_of_rate(settings, 0.9), 1);
  EXPECT_EQ(share_of_rate(settings, 2), 0.75);
  EXPECT_EQ(share_of_rate(settings, 4.5), 0.125);
  EXPECT_EQ(share_of_rate({.epochs = 1}, 0.99), 1);
  EXPECT_EQ(share_of_rate({.epochs = 5, .lr_decay = Decay::kNone}, 4.5), 1);
}

TEST(Simulation, IsNearlyIdealOnFewThreadsAndCappedByTheStripes) {
  const Ratings& ratings = skewed_ratings();
  const EpochPlan plan = plan_epoch(ratings, 1, 0);
  EXPECT_DOUBLE_EQ(simulate_speedup(plan, ratings, 1), 1);
  EXPECT_GE(simulate_speedup(plan, ratings, 2), 1.9);
  EXPECT_LE(simulate_speedup(plan, ratings, 2), 2);
  EXPECT_LE(simulate_speedup(plan, ratings, 1000), ratings.items.stripes());
}

TEST(Simulation, OneItemWithEveryRatingAllowsNoSpeedUp) {
  std::vector<Rating> ratings;
  for (uint32_t user = 0; user < 20'000; ++user) ratings.push_back({user, 0, 3});
  const Store store = test::store_of(ratings);
  EXPECT_DOUBLE_EQ(simulate_speedup(plan_epoch(store, 1, 0), store, 8), 1);
}

TEST(UsefulThreads, SmallDataTakesFewer) {
  EXPECT_EQ(useful_threads(test::store_of({{0, 0, 1}, {1, 1, 2}}), 64), 1);
  EXPECT_EQ(useful_threads(skewed_ratings(), 2), 2);
  EXPECT_LT(useful_threads(skewed_ratings(), 64), 16);
}

}  // namespace
}  // namespace tilemf
