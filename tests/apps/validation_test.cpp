#include <algorithm>
#include <cmath>

#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Validation : public ProgramTest {
 protected:
  Validation() {
    write("t.csv", kTinyCsv);
    run_json("synth --users 200 --items 100 --ratings 6000 -o all.csv");
  }
};

TEST_F(Validation, PatienceSavesTheBestEpochAndEvalAgrees) {
  run_json("split all.csv --train train.csv --test valid.csv");
  for (const std::string flags : {"--reg 0 --lr 0.02", "--model bpmf"}) {
    const Json result = run_json(
        "train train.csv --valid valid.csv --rank 8 --epochs 500 --patience 3 -o m " + flags);
    std::vector<double> errors;
    for (const Json& epoch : result["history"]) errors.push_back(epoch["valid_rmse"]);
    const auto best = std::ranges::min_element(errors);
    EXPECT_EQ(errors.end() - best, 4) << flags;
    EXPECT_EQ(result["kept_epoch"], best - errors.begin() + 1);
    EXPECT_EQ(result["epochs"], errors.size());
    EXPECT_EQ(result["valid_rmse"], *best);
    EXPECT_NEAR(run_json("eval m valid.csv")["rmse"], *best, 1e-6);
    EXPECT_EQ(run_json("info m")["valid_rmse"], *best);
  }
}

TEST_F(Validation, PatienceThatOutlastsTheEpochsStillKeepsTheBest) {
  const std::string train = "train all.csv --holdout 0.2 --reg 0 --lr 0.03 --epochs 40";
  const Json plain = run_json(train);
  const Json patient = run_json(train + " --patience 99");
  EXPECT_EQ(plain["kept_epoch"], 40);
  EXPECT_EQ(patient["epochs"], 40);
  EXPECT_LT(patient["valid_rmse"], plain["valid_rmse"]);
}

TEST_F(Validation, BaselinesStandBesideTheError) {
  write("v.csv", "a,z,5\nnew,new,2\n");
  const Json baselines = run_json("train t.csv --valid v.csv")["baselines"];
  EXPECT_NEAR(baselines["mean_rmse"], std::sqrt(2.5), 1e-6);
  EXPECT_LT(baselines["biases_rmse"], baselines["mean_rmse"]);
  EXPECT_THAT(run("train t.csv --valid v.csv").out, HasSubstr("mean alone 1.5811"));
  EXPECT_TRUE(run_json("train t.csv")["baselines"].is_null());
}

TEST_F(Validation, BaselinesMatchThePublishedOnesOnMovieLens) {
  REQUIRE_REAL_DATA();
  const Json result = run_json("train '" + real_data("ml-100k/u1.base") + "' --valid '" +
                               real_data("ml-100k/u1.test") + "' --rank 1 --epochs 1");
  EXPECT_NEAR(result["baselines"]["mean_rmse"], 1.1537, 1e-4);
  EXPECT_NEAR(result["baselines"]["biases_rmse"], 0.9556, 1e-4);
}

TEST_F(Validation, FoldsGiveTheMeanAndTheSpread) {
  const Json result = run_json("train all.csv --folds 3 --rank 4");
  ASSERT_EQ(result["folds"].size(), 3);
  double sum = 0;
  double squares = 0;
  for (const Json& fold : result["folds"]) {
    const double error = fold["valid_rmse"];
    sum += error;
    squares += error * error;
    EXPECT_LT(error, fold["baselines"]["mean_rmse"]);
  }
  EXPECT_NEAR(result["valid_rmse"], sum / 3, 1e-12);
  EXPECT_NEAR(result["history"].back()["valid_rmse"], sum / 3, 1e-12);
  EXPECT_NEAR(result["valid_rmse_sd"], std::sqrt((squares - sum * sum / 3) / 2), 1e-9);
  EXPECT_GT(result["valid_rmse_sd"], 0);
  EXPECT_EQ(result["ratings"], 6000);

  EXPECT_EQ(run_json("train all.csv --folds 3 --rank 4 -o m")["folds"], result["folds"]);
  run_json("train all.csv --rank 4 -o plain");
  EXPECT_TRUE(read("m") == read("plain"));
  EXPECT_THAT(run("train t.csv --folds 6 --patience 1").out, HasSubstr("over 6 folds"));
}

TEST_F(Validation, FoldsDoNotDependOnTheThreads) {
  synth_for_threads("many");
  const std::string train = "train many --folds 3 --rank 4 --epochs 3 --threads ";
  EXPECT_EQ(run_json(train + "3").at("folds"), run_json(train + "1").at("folds"));
}

TEST_F(Validation, PairsThatAlsoOccurInTrainingAreCounted) {
  write("v.csv", "a,x,1\na,z,5\nc,z,3\nnew,x,2\na,new,2\n");
  EXPECT_THAT(run("train t.csv --valid v.csv -q").err, HasSubstr("v.csv: 2 of 5 validation pairs"));
  write("v.csv", "a,z,5\n");
  EXPECT_THAT(run("train t.csv --valid v.csv").err, Not(HasSubstr("validation pairs")));
}

TEST_F(Validation, WrongCombinationsAreNamed) {
  expect_error("train t.csv --patience 2", 2, {"--patience", "--valid"});
  expect_error("train t.csv --holdout 0.2 --patience 0", 2, {"--patience 0"});
  expect_error("train t.csv --folds 1", 2, {"--folds 1"});
  expect_error("train t.csv --folds 7", 1, {"--folds 7", "6 ratings"});
  for (const std::string flag : {"--holdout 0.2", "--valid all.csv", "--checkpoint c", "--resume c",
                                 "--warm-start m", "--patience 2 -o m"}) {
    expect_error("train t.csv --folds 2 " + flag, 2, {"--folds", flag.substr(0, flag.find(' '))});
  }
}

using Memory = ProgramTest;

TEST_F(Memory, AModelThatCannotFitIsRefusedBeforeTraining) {
  if (shell("ulimit -v 1000000; tilemf --version").exit_code != 0) {
    GTEST_SKIP() << "a sanitizer needs more address space than the limit";
  }
  std::string diagonal;
  for (int n = 0; n < 150'000; ++n)
    diagonal += std::to_string(n) + ',' + std::to_string(n) + ",3\n";
  write("wide.csv", diagonal);
  const std::string train = "ulimit -v 1000000; tilemf train wide.csv --threads 2 --epochs 1 ";
  for (const std::string flags : {"--rank 1024", "--rank 256 --model bpmf"}) {
    const Outcome outcome = shell(train + flags);
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, testing::ContainsRegex("needs [0-9]{4} MiB .* lower --rank"));
  }
  EXPECT_EQ(shell(train + "--rank 16").exit_code, 0);
}

}  // namespace
}  // namespace tilemf::test
