// A model of little use says so, and what it advises helps.
#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/random.h"
#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Advice : public ProgramTest {
 protected:
  void write_noise(uint64_t seed) const {
    Random random(seed);
    std::string text;
    for (int line = 0; line < 6000; ++line) {
      const uint32_t user = random.below(1000);
      const uint32_t item = random.below(1000);
      text += fmt::format("{},{},{}\n", user, item, 1 + random.below(5));
    }
    write("r.csv", text);
  }

  // Power laws on both sides, and a bias for each row.
  void write_sparse_stars() const {
    Random random(1);
    const auto row = [&](double rows) {
      return static_cast<uint32_t>(std::pow(rows, std::sqrt(random.uniform())));
    };
    const auto bias = [](uint64_t key) { return Random(key).uniform() - 0.5; };
    std::string text;
    for (int line = 0; line < 30'000; ++line) {
      const uint32_t user = row(10'000);
      const uint32_t item = row(5000);
      const double score = 1.5 + 3 * random.uniform() + bias(2 * user) + bias(2 * item + 1);
      text += fmt::format("{},{},{}\n", user, item, std::lround(score));
    }
    write("r.csv", text);
  }

  // Expects a warning with this `diagnosis`, and a lower error from the flags that it advises,
  // in the place of `replaced`.
  void expect_help(const std::string& kept, const std::string& replaced,
                   const std::string& diagnosis) const {
    const std::string train = "train r.csv --holdout 0.1 -q " + kept + ' ';
    const Outcome outcome = run(train + replaced + " --json");
    ASSERT_THAT(outcome.err, HasSubstr(diagnosis)) << replaced;
    const size_t start = outcome.err.find("try --");
    ASSERT_NE(start, std::string::npos) << outcome.err;
    const std::string advice =
        outcome.err.substr(start + 4, outcome.err.find(',', start) - start - 4);
    EXPECT_LT(run_json(train + advice)["valid_rmse"],
              0.997 * Json::parse(outcome.out)["valid_rmse"].get<double>())
        << outcome.err;
  }
};

TEST_F(Advice, AModelThatOverfitsIsNotToldToTrainLonger) {
  write_noise(1);
  EXPECT_THAT(run("train r.csv --holdout 0.1 -q").err, Not(HasSubstr("--epochs")));
  expect_help("", "", "overfits");
  expect_help("", "--reg 0", "overfits");
  expect_help("", "--model mf", "overfits");
}

TEST_F(Advice, AModelThatUnderfitsIsToldWhichSettingsAreOff) {
  write("r.csv", grid_csv());
  expect_help("--model pmf", "--lr 1e-6", "no better than the mean");
  expect_help("--model pmf", "--reg 1000", "no better than the mean");
  expect_help("", "--lr 1e-6", "little better");
  expect_help("--model pmf --lr-decay none", "--epochs 1", "little better");
}

TEST_F(Advice, ALossToBiasesAloneIsNeverSilent) {
  write_sparse_stars();
  expect_help("", "", "of biases alone");
  expect_help("", "--model pmf", "overfits");
  EXPECT_THAT(run("train r.csv --folds 3 -q").err, HasSubstr("of biases alone"));
}

TEST_F(Advice, TuneEndsNearTheBetterBaselineOnNoise) {
  for (const uint64_t seed : {1, 2, 3}) {
    write_noise(seed);
    const Json result = run_json("tune r.csv");
    const Json baselines = run_json("train r.csv --holdout 0.1")["baselines"];
    EXPECT_EQ(result.at("baselines"), baselines);
    EXPECT_LT(result["best"]["valid_rmse"],
              1.01 * std::min(baselines["mean_rmse"], baselines["biases_rmse"]).get<double>());
    EXPECT_LT(result["best"].at("bias_lr"), result["trials"][0].at("bias_lr"));
  }
  const Outcome outcome = run("tune r.csv -q");
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("biases alone 1\\.[0-9]+, mean alone 1\\.[0-9]+"));
  EXPECT_THAT(outcome.err, HasSubstr("no better than the mean"));
}

TEST_F(Advice, ATableWithLittleNoiseNeedsNoTuning) {
  const auto write_table = [&](double noise) {
    Random random(1);
    const auto factor = [](uint64_t key) { return 3 + 14 * Random(key).uniform(); };
    std::string text;
    for (uint64_t cell = 0; cell < 200 * 150; ++cell) {
      if (random.below(3) > 0) continue;
      const uint64_t user = cell / 150;
      const uint64_t item = cell % 150;
      const double value =
          factor(4 * user) * factor(4 * item + 1) + factor(4 * user + 2) * factor(4 * item + 3);
      text += fmt::format("{},{},{}\n", user, item,
                          value + noise * std::sqrt(12) * (random.uniform() - 0.5));
    }
    write("r.csv", text);
  };
  write_table(5);
  const Outcome by_default = run("train r.csv --holdout 0.1 -q --json");
  EXPECT_THAT(by_default.err, Not(HasSubstr("tune")));
  EXPECT_LT(Json::parse(by_default.out)["valid_rmse"],
            1.1 * run_json("tune r.csv")["best"]["valid_rmse"].get<double>());
}

TEST_F(Advice, EqualRatingsTeachNothing) {
  write("r.csv", "a,x,1\na,y,1\nb,x,1\nc,z,1\n");
  const auto warning = HasSubstr("equal ratings teach a rating model nothing");
  for (const std::string command :
       {"train", "train --model bpmf", "train --folds 2", "tune --holdout 0.25"}) {
    EXPECT_THAT(run(command + " r.csv -q").err, testing::AllOf(warning, HasSubstr("--model als")))
        << command;
  }
  // They are news to a model that has seen others.
  write("t.csv", kTinyCsv);
  EXPECT_THAT(run("train t.csv -o m -q").err, Not(warning));
  EXPECT_THAT(run("train r.csv --warm-start m -q").err, Not(warning));
}

TEST_F(Advice, AlsLearnsFromEqualRatings) {
  // Users click on items of their own group, of four.
  Random random(1);
  std::string clicks;
  std::string held_out;
  for (int line = 0; line < 6600; ++line) {
    const uint32_t user = random.below(300);
    (line < 6000 ? clicks : held_out) +=
        fmt::format("{},{},1\n", user, 4 * random.below(50) + user % 4);
  }
  write("test.csv", held_out);
  write("r.csv", clicks);
  const auto recall = [&](const std::string& flags) -> double {
    run_json("train r.csv -o m " + flags);
    return run_json("eval m test.csv --top 20 --relevant 1")["recall"];
  };
  EXPECT_GT(recall("--model als"), 2 * recall(""));
}

}  // namespace
}  // namespace tilemf::test
