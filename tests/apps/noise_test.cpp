// With default settings, a rating model's regularization follows the noise in its ratings.
#include <algorithm>
#include <cmath>
#include <functional>
#include <string>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/random.h"
#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class FollowsNoise : public ProgramTest {
 protected:
  // A uniform draw with a mean of 0 and a deviation of 1.
  static double draw(uint64_t key) { return std::sqrt(12) * (Random(key).uniform() - 0.5); }

  // Writes value(signal, noise) for a third of the cells of a table of this rank. The signal and
  // the noise each have a deviation of 1.
  void write_table(uint64_t users, uint64_t items, uint64_t rank,
                   const std::function<double(double, double)>& value) const {
    Random random(1);
    std::string text;
    for (uint64_t cell = 0; cell < users * items; ++cell) {
      if (random.below(3) > 0) continue;
      const uint64_t user = cell / items;
      const uint64_t item = cell % items;
      double sum = 0;
      for (uint64_t k = 0; k < rank; ++k)
        sum += draw(2 * (user * rank + k)) * draw(2 * (item * rank + k) + 1);
      text += fmt::format("{},{},{:.5g}\n", user, item,
                          value(sum / std::sqrt(rank), draw(random.below(UINT32_MAX))));
    }
    write("r.csv", text);
  }
  void write_quiet_table() const {
    write_table(300, 200, 5, [](double signal, double noise) { return signal + 0.05 * noise; });
  }

  void write_two_ratings_a_user() const {
    Random random(1);
    std::string text;
    for (int line = 0; line < 10'000; ++line)
      text += fmt::format("{},{},{}\n", line / 2, random.below(2000), 2 + random.below(4));
    write("r.csv", text);
  }

  double rmse(const std::string& flags) const {
    return run_json("train r.csv --holdout 0.1 " + flags)["valid_rmse"];
  }
};

TEST_F(FollowsNoise, AQuietTableIsFittedDownToItsNoise) {
  write_quiet_table();
  for (const std::string model : {"biased", "mf", "pmf"})
    EXPECT_LT(rmse("--model " + model), 1.3 * 0.05) << model;
  EXPECT_THAT(run("train r.csv --holdout 0.1 -q").err, Not(HasSubstr("warning")));
}

TEST_F(FollowsNoise, PricesAreNearTheTunedError) {
  write_table(200, 150, 2, [](double signal, double noise) {
    return std::exp(3 + 0.5 * signal + 0.03 * noise);
  });
  for (const std::string model : {"biased", "mf", "pmf", "pmf --link logistic"}) {
    const double tuned = run_json("tune r.csv --holdout 0.1 --rank 64 --trials 25 --model " +
                                  model)["best"]["valid_rmse"];
    EXPECT_LT(rmse("--model " + model), 1.1 * tuned) << model;
  }
}

TEST_F(FollowsNoise, ManyStarsArePilotedOnlyIfTheyAreQuiet) {
  for (const double level : {0.1, 1.0}) {
    write_table(1500, 300, 3, [&](double signal, double noise) {
      return std::clamp(std::round(3 + signal + level * noise), 1.0, 5.0);
    });
    EXPECT_EQ(run("train r.csv").err.find("Choosing --reg") != std::string::npos, level < 1);
  }
}

TEST_F(FollowsNoise, SparseNoiseIsNotTakenForAPattern) {
  write_two_ratings_a_user();
  EXPECT_THAT(run("train r.csv").err, Not(HasSubstr("Choosing")));
}

TEST_F(FollowsNoise, PoissonFactorsBeatTheRowAndColumnMeans) {
  write_table(300, 200, 2, [](double signal, double noise) {
    return std::round(std::exp(4 + 1.2 * signal + 0.3 * noise));
  });
  for (const std::string model : {"mf", "pmf"}) {
    const Json result = run_json("train r.csv --holdout 0.1 --loss poisson --model " + model);
    EXPECT_LT(result.at("valid_deviance"),
              0.2 * result["baselines"].at("biases_deviance").get<double>());
  }
}

TEST_F(FollowsNoise, GivenSettingsAreKept) {
  write_quiet_table();
  EXPECT_THAT(run("train r.csv --reg 0.07").err, Not(HasSubstr("Choosing")));
  const Json result = run_json("train r.csv --lr 0.03 --bias-reg 0.04");
  EXPECT_EQ(result["lr"], 0.03);
  EXPECT_EQ(result["bias_lr"], 0.03);
  EXPECT_EQ(result["bias_reg"], 0.04);
  EXPECT_LT(result["reg"], 0.01);
}

TEST_F(FollowsNoise, ThePrintedFlagsAndACheckpointRepeatTheRun) {
  write_quiet_table();
  const std::string log = run("train r.csv --threads 1 -o first --checkpoint c").err;
  const size_t start = log.find("--model", log.find("Training on"));
  const std::string flags = log.substr(start, log.find('\n', start) - start);
  for (const std::string& again : {flags, std::string("--threads 3"), std::string("--resume c")}) {
    run_json("train r.csv -o again " + again);
    EXPECT_TRUE(read("again") == read("first")) << again;
  }
}

TEST_F(FollowsNoise, ALongerRunWithoutDecayResumesToTheSameBytes) {
  write_quiet_table();
  run_json("train r.csv --lr-decay none --epochs 12 -o whole");
  run_json("train r.csv --lr-decay none --epochs 4 --checkpoint c");
  run_json("train r.csv --resume c --epochs 12 -o resumed");
  EXPECT_TRUE(read("resumed") == read("whole"));
}

TEST_F(FollowsNoise, MfWarnsOfTwoRatingsAUserWithoutValidation) {
  write_two_ratings_a_user();
  const auto warning = HasSubstr("predicts worse than the mean");
  EXPECT_THAT(run("train r.csv --model mf -q").err, AllOf(warning, HasSubstr("--model biased")));
  EXPECT_THAT(run("train r.csv --model biased -q").err, Not(warning));
  EXPECT_LT(rmse("--model biased"), 0.7 * rmse("--model mf"));
}

TEST_F(FollowsNoise, ALossToABaselineIsCalledWorse) {
  write_two_ratings_a_user();
  EXPECT_THAT(run("train r.csv --model mf --holdout 0.1 -q").err,
              HasSubstr("is worse than the mean's"));
}

TEST_F(FollowsNoise, AdviceNamesOnlyOptionsThatWereGiven) {
  // A few items are popular, and nothing else can be learned.
  Random random(1);
  std::string text;
  for (int line = 0; line < 8000; ++line)
    text += fmt::format("{},{}\n", random.below(1000), random.below(1 + random.below(300)));
  write("r.csv", text);
  EXPECT_THAT(run("train r.csv --model bpr --holdout 0.2 --lr 1e-9 --rank 64 -q").err,
              AllOf(HasSubstr("is worse than"), HasSubstr("leaving out"), HasSubstr("--lr")));
  EXPECT_THAT(run("train r.csv --model bpr --holdout 0.2 -q").err,
              AllOf(Not(HasSubstr("leaving out")), Not(HasSubstr("default"))));
}

}  // namespace
}  // namespace tilemf::test
