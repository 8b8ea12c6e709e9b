#include "parallel/train/scaling.h"

#include <gmock/gmock.h>

#include "io/store/write_ratings.h"
#include "tests/support/ratings.h"

namespace tilemf {
namespace {

using Rates = std::vector<std::pair<uint32_t, Spread>>;  // by threads

// Made-up runs of one rank and scheduler, after those in `runs`.
std::vector<MeasuredRun> runs_at(const Rates& rates, Scheduler scheduler = Scheduler::kDsgd,
                                 std::vector<MeasuredRun> runs = {}) {
  for (const auto& [threads, rate] : rates) {
    const double speedup = rate.median / rates.front().second.median;
    runs.push_back({{.scheduler = scheduler}, threads, rate, speedup, 0, {}, {}});
  }
  return runs;
}

uint32_t advised(const std::vector<std::pair<uint32_t, double>>& medians, uint32_t cpus) {
  Rates rates;
  for (const auto& [threads, rate] : medians) rates.emplace_back(threads, Spread{rate, rate, rate});
  return advise_threads(runs_at(rates), cpus).threads;
}

TEST(Advice, IsTheFewestThreadsNearTheBestRate) {
  EXPECT_EQ(advised({{1, 1}, {2, 1.9}, {4, 3.5}}, 4), 4);
  EXPECT_EQ(advised({{1, 1}, {2, 1.9}, {4, 1.95}}, 4), 2);
  EXPECT_EQ(advised({{1, 1}, {2, 0.8}}, 4), 1);
}

TEST(Advice, AvoidsOversubscription) {
  EXPECT_EQ(advised({{1, 1}, {2, 1.5}, {4, 1.9}}, 2), 2);
  EXPECT_EQ(advised({{8, 1}, {16, 1.2}}, 2), 8);
}

TEST(Advice, GoesByDsgdWhereItWasMeasured) {
  const auto hogwild =
      runs_at({{1, {10, 10, 10}}, {2, {20, 5, 20}}, {4, {40, 40, 40}}}, Scheduler::kHogwild);
  const ThreadAdvice advice = advise_threads(
      runs_at({{1, {10, 10, 10}}, {2, {10, 10, 10}}, {4, {9, 1, 9}}}, Scheduler::kDsgd, hogwild),
      2);
  EXPECT_EQ(advice.threads, 1);
  EXPECT_THAT(advice.runs, testing::ElementsAre(3, 4));
  EXPECT_FALSE(advice.noisy);  // the wide ranges are in other rows
  EXPECT_EQ(advise_threads(hogwild, 4).threads, 4);
}

TEST(Advice, CountsEachRankAlike) {
  const auto fast = runs_at({{1, {100, 100, 100}}, {2, {90, 90, 90}}});
  const auto both = runs_at({{1, {1, 1, 1}}, {2, {2, 2, 2}}}, Scheduler::kDsgd, fast);
  EXPECT_EQ(advise_threads(both, 2).threads, 2);
}

TEST(Advice, IsFirmWhereNarrowRangesLieApart) {
  const ThreadAdvice advice = advise_threads(runs_at({{1, {10, 9, 11}}, {2, {19, 18, 20}}}), 2);
  EXPECT_EQ(advice.threads, 2);
  EXPECT_EQ(advice.noisiest, 0);
  EXPECT_FALSE(advice.noisy);
}

TEST(Advice, IsNoisyWhereARangeIsWide) {
  const ThreadAdvice advice = advise_threads(runs_at({{1, {10, 9, 11}}, {4, {30, 20, 40}}}), 4);
  EXPECT_EQ(advice.noisiest, 1);
  EXPECT_EQ(advice.rival, std::nullopt);
  EXPECT_TRUE(advice.noisy);
}

TEST(Advice, IsNoisyWhereTheRangesAllowAnotherCount) {
  const ThreadAdvice fewer = advise_threads(runs_at({{1, {10, 9, 11}}, {2, {11, 10, 12}}}), 2);
  EXPECT_EQ(fewer.threads, 2);
  EXPECT_EQ(fewer.rival, 1);
  EXPECT_TRUE(fewer.noisy);
  const ThreadAdvice more = advise_threads(runs_at({{1, {10, 9, 11}}, {2, {10, 10, 12}}}), 2);
  EXPECT_EQ(more.threads, 1);
  EXPECT_EQ(more.rival, 2);
}

TEST(Advice, TakesATieOnAQuietMachineForNoNoise) {
  EXPECT_FALSE(advise_threads(runs_at({{1, {100, 99, 101}}, {2, {105, 104, 106}}}), 2).noisy);
}

TEST(SimulatedScaling, FindsTheFewestThreadsNearItsLimit) {
  // One item has 30% of the ratings, so no schedule passes a speed-up of 1 / 0.3.
  std::vector<Event> ratings;
  for (uint32_t user = 0; user < 60'000; ++user) {
    ratings.push_back({user, 0, 3});
    for (uint32_t more = 0; more < 2 + uint32_t{user % 3 == 0}; ++more)
      ratings.push_back({user, 1 + (user * 3 + more) % 30'000, 4});
  }
  const Store store = test::store_of(ratings);
  const Simulation all = simulate_scaling(store, 1, 44);
  const double limit = all.runs.back().speedup;
  EXPECT_LE(limit, 1 / 0.3);
  EXPECT_LT(all.useful_threads, 16);
  const auto speedup_on = [&](uint32_t most) {
    return simulate_scaling(store, 1, most).runs.back().speedup;
  };
  EXPECT_GE(speedup_on(all.useful_threads) * kWorthMoreThreads, limit);
  EXPECT_LT(speedup_on(all.useful_threads - 1) * kWorthMoreThreads, limit);
}

TEST(SimulatedScaling, FindsEveryThreadUsefulOnEvenBlocks) {
  const Store store = synthesize_store(custom_shape(4000, 2000, 400'000), 1);
  for (const uint32_t most : {1, 2, 4})
    EXPECT_EQ(simulate_scaling(store, 1, most).useful_threads, most);
}

TEST(SpreadOfSamples, HasTheMedianAndTheEnds) {
  EXPECT_EQ(spread_of_samples({9, 1, 2}).median, 2);
  const Spread even = spread_of_samples({9, 1, 2, 4});
  EXPECT_EQ(even.median, 3);
  EXPECT_EQ(even.min, 1);
  EXPECT_EQ(even.max, 9);
}

}  // namespace
}  // namespace tilemf
