#include <numeric>

#include <gtest/gtest.h>

#include "core/model/settings.h"

namespace tilemf::test {
namespace {

// For ratings of ML-25M's shape. The rules read only their counts and statistics.
double mf_rate(uint32_t busiest_user, uint32_t epochs) {
  std::vector<uint32_t> users(162'541, 154);
  users.front() = busiest_user;
  const std::vector<uint32_t> items(59'047, 424);
  const std::vector<uint32_t> bounds(161);
  const Ratings ratings{.stats = {.ratings = std::reduce(users.begin(), users.end(), uint64_t{0}),
                                  .mean = 3.5,
                                  .deviation = 1.05,
                                  .min = 0.5,
                                  .max = 5},
                        .users = {nullptr, users, bounds},
                        .items = {nullptr, items, bounds},
                        .block_starts = {},
                        .user_column = {},
                        .item_column = {},
                        .codes = {},
                        .values = {}};
  return choose_settings({.model = ModelKind::kMf, .epochs = epochs}, ratings).lr;
}

TEST(DefaultRules, ABusyUserLowersTheRateOfAShortMfRunAlone) {
  // Generated ratings of this shape have diverged from here.
  constexpr double kDiverging = 0.04;
  for (const uint32_t epochs : {1, 5, 10, 15}) {
    EXPECT_LT(mf_rate(15'000, epochs), 0.75 * kDiverging);
    EXPECT_GE(mf_rate(2000, epochs), kDiverging);
  }
  EXPECT_EQ(mf_rate(15'000, 30), mf_rate(2000, 30));
}

}  // namespace
}  // namespace tilemf::test
