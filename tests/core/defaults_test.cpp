#include <numeric>

#include <gtest/gtest.h>

#include "core/model/settings.h"

namespace tilemf::test {
namespace {

// The rows' counts of some ratings, by default in ML-25M's shape.
struct RowCounts {
  uint32_t users = 162'541;
  uint32_t per_user = 154;
  uint32_t items = 59'047;
  uint32_t busiest_user = 2000;
};

// The rules read only the ratings' counts and statistics.
Settings settings_for(const ModelOptions& options, const RowCounts& counts = {}) {
  std::vector<uint32_t> users(counts.users, counts.per_user);
  users.front() = counts.busiest_user;
  const std::vector<uint32_t> items(counts.items, counts.users * counts.per_user / counts.items);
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
  return choose_settings(options, ratings);
}

double mf_rate(uint32_t busiest_user, uint32_t epochs) {
  return settings_for({.model = ModelKind::kMf, .epochs = epochs}, {.busiest_user = busiest_user})
      .lr;
}

TEST(DefaultRules, ABusyUserLowersTheRateOfAShortMfRunAlone) {
  // Generated ratings of this shape have diverged from here.
  constexpr double kDiverging = 0.04;
  for (const uint32_t epochs : {1, 5, 10, 14}) {
    EXPECT_LT(mf_rate(15'000, epochs), 0.75 * kDiverging);
    EXPECT_GE(mf_rate(2000, epochs), kDiverging);
  }
  EXPECT_EQ(mf_rate(15'000, 30), mf_rate(2000, 30));
}

TEST(DefaultRules, VeryFewItemsStartMfAtTheMeanAndKeepPmfInFloats) {
  const RowCounts few_items{.users = 100'000, .per_user = 12, .items = 20, .busiest_user = 20};
  const Settings mf = settings_for({.model = ModelKind::kMf}, few_items);
  EXPECT_EQ(mf.init, Init::kUniform);
  EXPECT_NEAR(mf.rank * mf.init_scale * mf.init_scale / 4, 3.5, 0.1);
  EXPECT_EQ(settings_for({.model = ModelKind::kMf}).init, Init::kNormal);
  EXPECT_EQ(settings_for({.model = ModelKind::kMf, .init_scale = 0.1}, few_items).init,
            Init::kNormal);
  EXPECT_EQ(settings_for({.model = ModelKind::kPmf}, few_items).precision, Precision::kFloat32);
}

TEST(DefaultRules, LargeDataGetsFewerEpochsAndStaysIn16Bits) {
  for (const auto& [model, epochs] :
       {std::pair(ModelKind::kBiased, 9), {ModelKind::kPmf, 9}, {ModelKind::kMf, 21}}) {
    const Settings brief = settings_for({.model = model});
    const Settings full = settings_for({.model = model, .epochs = 30});
    EXPECT_EQ(brief.epochs, epochs);
    EXPECT_EQ(brief.precision, Precision::kAuto);
    EXPECT_GT(brief.lr, full.lr);
    EXPECT_EQ(brief.user_reg < full.user_reg, model != ModelKind::kPmf);
    EXPECT_EQ(brief, settings_for({.model = model, .epochs = epochs}));
  }
}

TEST(DefaultRules, EpochsRiseWithSparsenessAndOnSmallData) {
  EXPECT_EQ(settings_for({}, {.per_user = 1000, .items = 10'000}).epochs, 8);
  EXPECT_EQ(settings_for({}, {.users = 500'000, .per_user = 40}).epochs, 14);
  EXPECT_EQ(settings_for({}, {.users = 5'000'000, .per_user = 5, .items = 1'000'000}).epochs, 30);
  EXPECT_EQ(settings_for({}, {.users = 6040, .per_user = 166, .items = 3706}).epochs, 30);
  // A shorter run would need a learning rate at which this user's row diverges.
  EXPECT_EQ(settings_for({.model = ModelKind::kMf}, {.busiest_user = 32'202}).epochs, 30);
}

TEST(DefaultRules, GivenStepsOrPenaltiesAndOtherLossesGetAFullRun) {
  for (const ModelOptions& options : {ModelOptions{.lr = 0.01},
                                      {.reg = 0.01},
                                      {.init_scale = 0.001},
                                      {.lr_decay = Decay::kNone},
                                      {.loss = Loss::kAbsolute},
                                      {.model = ModelKind::kPmf, .sigma = 1},
                                      {.model = ModelKind::kPmf, .link = Link::kLogistic}}) {
    EXPECT_EQ(settings_for(options).epochs, 30) << describe(options).text();
  }
  Settings longer = settings_for({.epochs = 9, .lr_decay = Decay::kNone});
  longer.epochs = 30;
  EXPECT_EQ(longer, settings_for({.lr_decay = Decay::kNone}));
}

}  // namespace
}  // namespace tilemf::test
