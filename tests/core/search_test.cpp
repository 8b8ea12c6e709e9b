#include "core/model/search.h"

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "core/model/settings.h"
#include "tests/support/ratings.h"

namespace tilemf::test {
namespace {

// Searches a bowl whose bottom is known, in the place of training.
class Search : public testing::Test {
 protected:
  void run(const Settings& bottom, double diverging_lr, size_t budget = 1000) {
    double least = INFINITY;
    search_settings(
        options_, ratings_, choose_settings(options_, ratings_), [&](Settings& settings) {
          // As training does, which starts the first trial again.
          while (tried_.empty() && diverging_lr > 0 && settings.lr >= diverging_lr)
            settings.lr = rounded(settings.lr / 2);
          tried_.push_back(settings);
          if (tried_.size() > budget) return Verdict::kOutOfBudget;
          if (settings.lr >= diverging_lr) return Verdict::kWorse;
          const double error = std::hypot(std::log(settings.lr / bottom.lr),
                                          std::log(settings.user_reg / bottom.user_reg),
                                          std::log(1.0 * settings.rank / bottom.rank)) +
                               std::hypot(std::log(settings.bias_lr / bottom.bias_lr),
                                          std::log(settings.bias_reg / bottom.bias_reg));
          if (error >= least) return Verdict::kWorse;
          least = error;
          best_ = settings;
          return Verdict::kBetter;
        });
  }

  Settings defaults_times(double rank, double lr, double reg) const {
    Settings settings = choose_settings(options_, ratings_);
    settings.rank = static_cast<uint32_t>(settings.rank * rank);
    settings.lr *= lr;
    settings.user_reg *= reg;
    return settings;
  }

  Store ratings_ = store_of({{0, 0, 5}, {0, 1, 3}, {1, 0, 4}, {1, 1, 1}});
  ModelOptions options_;
  std::vector<Settings> tried_;
  Settings best_;
};

TEST_F(Search, GoesFromTheDefaultsToTheBottomWithoutRepeats) {
  for (const Settings& bottom : {defaults_times(4, 5, 0.3), defaults_times(0.125, 0.01, 7)}) {
    tried_.clear();
    run(bottom, INFINITY);
    EXPECT_EQ(tried_.front(), choose_settings(options_, ratings_));
    EXPECT_EQ(best_.rank, bottom.rank);
    EXPECT_NEAR(best_.lr / bottom.lr, 1, 0.25);
    EXPECT_NEAR(best_.user_reg / bottom.user_reg, 1, 0.1);
    EXPECT_EQ(best_.item_reg, best_.user_reg);
    for (const Settings& each : tried_) EXPECT_EQ(std::ranges::count(tried_, each), 1);
  }
}

TEST_F(Search, GoesOnFromTheRateAtWhichTheFirstTrialEnded) {
  const Settings bottom = defaults_times(1, 0.001, 2);
  run(bottom, 2 * bottom.lr);
  EXPECT_NEAR(best_.lr / bottom.lr, 1, 0.25);
}

TEST_F(Search, FindsTheSettingsOfTheBiases) {
  Settings bottom = defaults_times(1, 1, 1);
  bottom.bias_lr /= 20;
  bottom.bias_reg *= 30;
  run(bottom, INFINITY);
  EXPECT_NEAR(best_.bias_lr / bottom.bias_lr, 1, 0.25);
  EXPECT_NEAR(best_.bias_reg / bottom.bias_reg, 1, 0.45);
}

TEST_F(Search, EndsWhenEverythingDiverges) {
  run(defaults_times(1, 1, 1), 0);
  EXPECT_LT(tried_.size(), 30);
}

TEST_F(Search, AsksNothingOnceOutOfBudget) {
  run(defaults_times(4, 5, 0.3), INFINITY, 3);
  EXPECT_EQ(tried_.size(), 4);
}

TEST_F(Search, KeepsWhatWasGivenAndBoundsTheRank) {
  options_.lr = 0.012345;
  options_.reg = 0.54321;
  run(defaults_times(16, 3, 3), INFINITY);
  EXPECT_EQ(best_.rank, 4 * tried_.front().rank);
  for (const Settings& each : tried_) {
    EXPECT_EQ(each.lr, 0.012345);
    EXPECT_EQ(each.user_reg, 0.54321);
    EXPECT_EQ(each.bias_lr, 0.012345);
    EXPECT_EQ(each.bias_reg, 0.54321);
  }
}

// A hill over the logarithm of the multiple.
std::function<double(double)> hill_at(double peak) {
  return [peak](double multiple) { return 1 / (1 + std::pow(std::log(multiple / peak), 2) / 4); };
}

TEST(BestMultiple, FindsAPeakBetweenItsStridesOnEitherSide) {
  for (const double peak : {0.05, 0.3, 0.8, 1.0, 1.3, 2.0, 12.0}) {
    EXPECT_NEAR(std::log(best_multiple(100'000, 0, hill_at(peak)) / peak), 0, 0.1) << peak;
  }
}

TEST(BestMultiple, CrossesAPlateauThatLiesBelowTheBaseline) {
  const auto score = [](double multiple) { return multiple < 3 ? 0.2 : hill_at(15)(multiple); };
  EXPECT_NEAR(best_multiple(100'000, 0.1, score), 1, 0.1);
  EXPECT_NEAR(best_multiple(100'000, 0.9, score), 15, 1.5);
}

TEST(BestMultiple, StaysNearOneWithoutEvidence) {
  EXPECT_NEAR(best_multiple(3, 0, hill_at(12)), 1, 0.15);
  EXPECT_EQ(best_multiple(1000, 0, [](double /*multiple*/) { return 0.0; }), 1);
  EXPECT_EQ(best_multiple(1000, 0, [](double /*multiple*/) { return 0.5; }), 1);
}

}  // namespace
}  // namespace tilemf::test
