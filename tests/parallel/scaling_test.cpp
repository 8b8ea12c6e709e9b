#include "parallel/train/scaling.h"

#include <gtest/gtest.h>

namespace tilemf {
namespace {

uint32_t advised(const std::vector<std::pair<uint32_t, double>>& speedups, uint32_t cpus) {
  std::vector<MeasuredRun> runs(speedups.size());
  for (size_t at = 0; at < runs.size(); ++at)
    std::tie(runs[at].threads, runs[at].speedup) = speedups[at];
  return advise_threads(runs, cpus).threads;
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

TEST(SpreadOfSamples, HasTheMedianAndTheEnds) {
  EXPECT_EQ(spread_of_samples({9, 1, 2}).median, 2);
  const Spread even = spread_of_samples({9, 1, 2, 4});
  EXPECT_EQ(even.median, 3);
  EXPECT_EQ(even.min, 1);
  EXPECT_EQ(even.max, 9);
}

}  // namespace
}  // namespace tilemf
