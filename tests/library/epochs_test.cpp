// On large data, the default number of epochs follows the noise as well as the shape.

#include <gtest/gtest.h>

#include "core/random.h"
#include "tests/library/support.h"

namespace tilemf::test {
namespace {

// Just enough stars for a run of fewer than 30 epochs. They are a product of rank 1, but this share
// of them is random.
Dataset many_stars(double noisy_share) {
  constexpr int64_t kItems = 300;
  constexpr int64_t kRatings = 2'700'000;
  std::vector<int64_t> users(kRatings);
  std::vector<int64_t> items(kRatings);
  std::vector<float> values(kRatings);
  Random random(1);
  for (int64_t at = 0; at < kRatings; ++at) {
    users[at] = at / kItems;
    items[at] = at % kItems;
    const int64_t exact = 3 + (at / kItems % 3 - 1) * (at % 5 - 2);
    values[at] = static_cast<float>(random.uniform() < noisy_share ? 1 + random.below(5) : exact);
  }
  return Dataset::from_columns(
      {std::span<const int64_t>(users), std::span<const int64_t>(items), values});
}

TEST(DefaultEpochs, NoisyRatingsGetAShortRunThatItsSettingsRepeat) {
  const Dataset data = many_stars(0.5);
  const FitResult result = fit(data, {.rank = 4});
  EXPECT_EQ(result.report.settings.epochs, 25);
  EXPECT_TRUE(numbers_of(fit(data, result.report.settings).model) == numbers_of(result.model));
}

TEST(DefaultEpochs, QuietRatingsGetAFullRunInTuneToo) {
  const Tuning search = tune(many_stars(0.01), {.rank = 4}, {.holdout = 0.01, .trials = 2});
  ASSERT_EQ(search.trials.size(), 2);
  for (const Trial& trial : search.trials) EXPECT_EQ(trial.settings.epochs, 30);
}

}  // namespace
}  // namespace tilemf::test
