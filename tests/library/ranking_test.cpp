// What is particular to the models that rank.
#include <cmath>

#include <Eigen/Dense>
#include <gmock/gmock.h>

#include "apps/library/program/support.h"
#include "core/random.h"
#include "tests/library/support.h"

namespace tilemf::test {
namespace {

using Eigen::MatrixXd;
using testing::HasSubstr;

// A column for each id, by the number in it.
MatrixXd columns_by_number(const FactorView& factors, const IdList& ids) {
  MatrixXd matrix(factors.rank, ids.size());
  for (uint32_t row = 0; row < ids.size(); ++row) {
    matrix.col(number_of(ids[row])) =
        Eigen::VectorXf::Map(factors.vector(row).data(), factors.rank).cast<double>();
  }
  return matrix;
}

// The objective of docs/ranking.md, in double precision, with dense matrices of users by items.
class AlsObjective : public testing::TestWithParam<Values> {
 protected:
  static constexpr double kUnobserved = 0.2;
  static constexpr double kUserReg = 0.01;
  static constexpr double kItemReg = 0.03;

  explicit AlsObjective(int users = 60, int items = 40, uint32_t rank = 6)
      : users_(users), items_(items), rank_(rank) {
    for (size_t at = 0; at < columns_.values.size(); ++at) {
      const uint32_t user = number_of(columns_.users[at]);
      const uint32_t item = number_of(columns_.items[at]);
      const double value = columns_.values[at];
      observed_(user, item) = 1;
      weights_(user, item) = GetParam() == Values::kCounts ? std::log1p(value) : 1;
      targets_(user, item) = GetParam() == Values::kStars ? (value - 1) / 4 : 1;
    }
    weights_ *= observed_.sum() / weights_.sum();
  }

  Model trained(uint32_t epochs) const {
    return fit(columns_.dataset(), {.model = ModelKind::kAls,
                                    .values = GetParam(),
                                    .rank = rank_,
                                    .epochs = epochs,
                                    .user_reg = kUserReg,
                                    .item_reg = kItemReg,
                                    .unobserved_weight = kUnobserved})
        .model;
  }

  double user_penalty(int user) const {
    return kUserReg * (observed_.row(user).sum() + kUnobserved * items_);
  }

  double objective(const MatrixXd& p, const MatrixXd& q) const {
    const Eigen::ArrayXXd scores = p.transpose() * q;
    double sum = (weights_.array() * (scores - targets_.array()).square()).sum() +
                 kUnobserved * scores.square().sum();
    for (int user = 0; user < users_; ++user) sum += user_penalty(user) * p.col(user).squaredNorm();
    for (int item = 0; item < items_; ++item) {
      sum +=
          kItemReg * (observed_.col(item).sum() + kUnobserved * users_) * q.col(item).squaredNorm();
    }
    return sum;
  }

  MatrixXd exact_users(const MatrixXd& q) const {
    MatrixXd p(q.rows(), users_);
    for (int user = 0; user < users_; ++user) {
      const MatrixXd weighted = q * weights_.row(user).asDiagonal();
      MatrixXd a = (weighted + kUnobserved * q) * q.transpose();
      a.diagonal().array() += user_penalty(user);
      p.col(user) = a.llt().solve(weighted * targets_.row(user).transpose());
    }
    return p;
  }

  int users_;
  int items_;
  uint32_t rank_;
  Columns columns_ = two_tastes(users_, items_);
  MatrixXd observed_ = MatrixXd::Zero(users_, items_);
  MatrixXd weights_ = observed_;
  MatrixXd targets_ = observed_;
};

TEST_P(AlsObjective, IsReportedAndFallsEveryEpoch) {
  const Model model = trained(5);
  const History& history = model.history();
  EXPECT_NEAR(history.back().train.front().value * observed_.sum(),
              objective(columns_by_number(model.user_factors(), model.user_ids()),
                        columns_by_number(model.item_factors(), model.item_ids())),
              0.01);
  for (size_t epoch = 1; epoch < history.size(); ++epoch) {
    EXPECT_LT(history[epoch].train.front().value, history[epoch - 1].train.front().value);
  }
}

TEST_P(AlsObjective, IsAtItsMinimumForTrainedAndForNewUsers) {
  const Model model = trained(100);
  const MatrixXd exact = exact_users(columns_by_number(model.item_factors(), model.item_ids()));
  EXPECT_LT((columns_by_number(model.user_factors(), model.user_ids()) - exact).norm(), 1e-3);
  const NewUsers again = model.fold_in(columns_.dataset());
  EXPECT_LT((columns_by_number(again.factors(), again.ids()) - exact).norm(), 1e-4);
}

// Values with too many levels for one-byte codes take another form in memory.
TEST_P(AlsObjective, IsTheSameForValuesWithoutCodes) {
  const double with_codes = trained(5).history().back().train.front().value;
  for (size_t at = 0; at < columns_.values.size(); ++at) {
    columns_.values[at] += 1e-6F * static_cast<float>(at % 300);
  }
  EXPECT_NEAR(trained(5).history().back().train.front().value, with_codes, 1e-3 * with_codes);
}

INSTANTIATE_TEST_SUITE_P(Meanings, AlsObjective,
                         testing::Values(Values::kIgnore, Values::kStars, Values::kCounts));

// At this size the items' rows are gathered in bfloat16, and the dense products are in 16 bits.
class LargeAlsObjective : public AlsObjective {
 protected:
  LargeAlsObjective() : AlsObjective(200, 2800, 48) {}
};

TEST_P(LargeAlsObjective, IsReportedAndAgreesWithFoldIn) {
  const Model model = trained(12);
  const MatrixXd users = columns_by_number(model.user_factors(), model.user_ids());
  const double exact = objective(users, columns_by_number(model.item_factors(), model.item_ids()));
  EXPECT_NEAR(model.history().back().train.front().value * observed_.sum(), exact, 1e-3 * exact);
  const NewUsers again = model.fold_in(columns_.dataset());
  EXPECT_LT((columns_by_number(again.factors(), again.ids()) - users).norm(), 0.01 * users.norm());
}

INSTANTIATE_TEST_SUITE_P(Meanings, LargeAlsObjective, testing::Values(Values::kStars));

// Each of 20 groups of users has all items of one group, so most of the 64 factors are of no use.
TEST(RankingModels, AlsWithoutRegularizationSettlesOnDataOfALowerRank) {
  Columns columns;
  for (int user = 0; user < 3000; ++user) {
    for (int item = user % 20; item < 600; item += 20) {
      columns.add('u' + std::to_string(user), 'i' + std::to_string(item), 1);
    }
  }
  const Model model =
      fit(columns.dataset(),
          {.model = ModelKind::kAls, .rank = 64, .epochs = 20, .unobserved_weight = 0.25, .reg = 0})
          .model;
  // Each pair's (s - 1)^2 + s^2 / 4 is least at s = 0.8.
  EXPECT_NEAR(model.history().back().train.front().value, 0.2, 0.002);
  EXPECT_NEAR(model.predict({{"u0"}}, {{"i20"}}, /*clip=*/false).values[0], 0.8, 0.02);
}

// The first shape packs the users, and its items' rows are long. The second is the reverse.
TEST(RankingModels, AlsInSixteenBitsIsTheSameOnAnyNumberOfThreads) {
  for (const auto& [users, items] : {std::pair(6600, 450), {450, 6600}}) {
    SCOPED_TRACE(users);
    const Dataset data = two_tastes(users, items).dataset();
    const ModelOptions options{.model = ModelKind::kAls, .rank = 100, .epochs = 2, .reg = 0.01};
    const std::vector<float> alone = numbers_of(fit(data, options, {}, {.threads = 1}).model);
    with_thread_limit(
        3, [&] { EXPECT_TRUE(numbers_of(fit(data, options, {}, {.threads = 3}).model) == alone); });
  }
}

TEST(RankingModels, TheMeaningOfValuesFollowsTheData) {
  const auto meaning = [](const std::vector<float>& values) {
    Columns columns;
    for (const float value : values) columns.add("u", std::to_string(columns.values.size()), value);
    return fit(columns.dataset(), {.model = ModelKind::kAls}).report.settings.values;
  };
  EXPECT_EQ(meaning({1, 3, 4, 4, 5}), Values::kStars);
  EXPECT_EQ(meaning({0, 0, 0, 0, 0, 1}), Values::kStars);
  EXPECT_EQ(meaning({1, 1, 2, 3, 5, 900}), Values::kCounts);
  EXPECT_EQ(meaning({1, 1, 2}), Values::kCounts);
  EXPECT_EQ(meaning({4, 4, 5}), Values::kCounts);
  EXPECT_EQ(meaning({2, 2, 2}), Values::kIgnore);
}

struct Notes : Observer {
  void on_note(const Message& note) override { text += note.marked() + '\n'; }
  std::string text;
};

TEST(RankingModels, APilotChoosesAnOmittedRegAndTheReportedSettingsRepeatTheRun) {
  const Dataset data = two_tastes(60, 40).dataset();
  for (const ModelKind kind : {ModelKind::kAls, ModelKind::kBpr}) {
    Notes piloted;
    const Model first = fit(data, {.model = kind, .epochs = 8}, {}, {.observer = &piloted}).model;
    EXPECT_THAT(piloted.text, HasSubstr("by short runs"));
    Notes given;
    const Model again = fit(data, first.settings(), {}, {.observer = &given}).model;
    EXPECT_THAT(given.text, testing::Not(HasSubstr("by short runs")));
    EXPECT_EQ(numbers_of(again), numbers_of(first));
  }
}

TEST(RankingModels, ThePilotsChoiceFollowsNeitherTheSeedNorTheOrderOfLines) {
  Columns columns = two_tastes(400, 150);
  const auto chosen = [&](uint64_t seed) {
    return fit(columns.dataset(), {.model = ModelKind::kAls, .seed = seed}).report.settings.reg;
  };
  const std::optional<double> first = chosen(1);
  ASSERT_TRUE(first);
  EXPECT_EQ(chosen(2), first);
  std::ranges::reverse(columns.users);
  std::ranges::reverse(columns.items);
  std::ranges::reverse(columns.values);
  EXPECT_EQ(chosen(3), first);
}

TEST(RankingModels, OnePairOrOneUserLeavesThePilotNothingToJudge) {
  Columns few;
  for (int item = 0; item < 3; ++item) {
    few.add("u", std::to_string(item), 1);
    for (const ModelKind kind : {ModelKind::kAls, ModelKind::kBpr}) {
      EXPECT_GT(fit(few.dataset(), {.model = kind}).report.settings.reg, 0) << item;
    }
  }
}

TEST(RankingModels, EachFoldHasAPilotOnItsOwnTrainingPairs) {
  Notes notes;
  const CrossValidation result =
      cross_validate(two_tastes(400, 150).dataset(), {.model = ModelKind::kAls}, {.folds = 2},
                     {.observer = &notes});
  const size_t first_pilot = notes.text.find("by short runs");
  EXPECT_LT(notes.text.find("Fold 1/2"), first_pilot);
  EXPECT_LT(first_pilot, notes.text.find("Fold 2/2"));
  EXPECT_LT(notes.text.find("Fold 2/2"), notes.text.rfind("by short runs"));
  // No one value would repeat the run.
  EXPECT_FALSE(result.report.settings.reg);
}

TEST(RankingModels, BprIsLevelWithPopularityOnTwoPairsAUser) {
  Columns train;
  Columns test;
  Random random(1);
  const auto popular_item = [&] {
    return std::to_string(static_cast<int>(std::pow(1000, random.uniform())));
  };
  for (int user = 0; user < 3000; ++user) {
    for (Columns* const side : {&train, &train, &test, &test}) {
      side->add(std::to_string(user), popular_item(), 1);
    }
  }
  const Outcome outcome =
      fit(train.dataset(), {.model = ModelKind::kBpr}, {.valid = test.dataset()}).report.outcome;
  EXPECT_GT(outcome.scores.valid.front().value, 0.95 * outcome.baselines.front().score.value);
}

TEST(RankingModels, BprEndsAtARateThatItChoseAndNamesOneThatTheUserGave) {
  Columns hot;
  for (int user = 0; user < 3000; ++user) {
    hot.add(std::to_string(user), "hit", 1);
    hot.add(std::to_string(user), std::to_string(user % 50), 1);
  }
  const FitResult result = fit(hot.dataset(), {.model = ModelKind::kBpr, .epochs = 30, .reg = 0});
  EXPECT_LT(result.report.outcome.scores.train.front().value, std::log(2));
  const Error error = error_of([&] { fit(hot.dataset(), {.model = ModelKind::kBpr, .lr = 20}); });
  EXPECT_THAT(error.what(), HasSubstr("diverged"));
}

TEST(RankingModels, BprLearnsUnderHogwildToo) {
  const RunReport report =
      fit(two_tastes(1200, 600).dataset(),
          {.model = ModelKind::kBpr, .epochs = 10, .scheduler = Scheduler::kHogwild, .reg = 0.01},
          {.holdout = 0.1})
          .report;
  EXPECT_GT(report.outcome.scores.valid.front().value,
            1.5 * report.outcome.baselines.front().score.value);
}

}  // namespace
}  // namespace tilemf::test
