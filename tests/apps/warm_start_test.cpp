#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;

class WarmStarting : public ProgramTest {
 protected:
  WarmStarting() {
    write("t.csv", kTinyCsv);
    // In another order, without user a and item y, and with one pair rated again.
    write("new.csv", "d,w,4\nc,w,2\nd,z,1\nc,x,5\nb,z,1\n");
  }
};

TEST_F(WarmStarting, MatchesRowsByIdAndForgetsNone) {
  write("pairs.csv", "a,x\na,y\na,z\nb,x\nb,y\nb,z\nc,x\nc,y\nc,z\n");
  for (const std::string model : {"mf", "biased", "pmf", "pmf --link logistic"}) {
    run_json("train t.csv --rank 3 --init-scale 0.5 -o m --model " + model);
    const Json before = run_json("predict m pairs.csv");
    run_json("train new.csv --warm-start m --lr 1e-30 -o m");
    EXPECT_EQ(run_json("predict m pairs.csv"), before) << model;
  }
  const Json info = run_json("info m");
  EXPECT_EQ(info["rank"], 3);
  EXPECT_EQ(info["link"], "logistic");
  EXPECT_EQ(info["users"], 4);
  EXPECT_EQ(info["items"], 4);
  EXPECT_EQ(info["ratings"], 10);
}

TEST_F(WarmStarting, ListsLeaveOutWhatWasRatedThenOrNow) {
  for (const std::string model : {"biased", "bpmf"}) {
    run_json("train t.csv --rank 3 -o old --model " + model);
    run_json("train new.csv --warm-start old -o m");
    const Json lists = run_json("recommend m --all --min-ratings 1");
    std::vector<std::string> pairs;
    for (const Json& row : lists["rows"]) {
      pairs.push_back(row["user"].get<std::string>() + row["item"].get<std::string>());
    }
    EXPECT_THAT(pairs, testing::UnorderedElementsAre("az", "aw", "by", "bw", "dx", "dy"));
  }
}

TEST_F(WarmStarting, ValidationKnowsTheOldRowsAndTheOldPairs) {
  write("v.csv", "a,y,3\na,w,4\nd,y,2\nd,w,4\ne,x,3\n");
  run_json("train t.csv -o old");
  const std::string train = "train new.csv --warm-start old --valid v.csv -o m";
  EXPECT_THAT(run(train).err, HasSubstr("2 of 5 validation pairs"));
  const double logged = run_json(train)["valid_rmse"];
  EXPECT_NEAR(run_json("eval m v.csv")["rmse"], logged, 1e-6);
}

TEST_F(WarmStarting, LearnsFromTheNewRatings) {
  run_json("synth --users 400 --items 200 --ratings 30000 -o all.csv");
  run_json("split all.csv --train rest.csv --test valid.csv");
  run_json("split rest.csv --train first.csv --test later.csv --fraction 0.3 --seed 2");
  for (const std::string model : {"biased", "bpmf"}) {
    const auto error = [&](const std::string& flags) -> double {
      return run_json("train --valid valid.csv --rank 8 --model " + model + flags)["valid_rmse"];
    };
    const double old = error(" first.csv --epochs 30 -o old");
    const double warm = error(" rest.csv --epochs 6 --warm-start old");
    EXPECT_LT(warm, old) << model;
    // In six epochs a cold start catches up on so few ratings.
    EXPECT_LT(error(" rest.csv --epochs 2 --warm-start old"), error(" rest.csv --epochs 2"))
        << model;
  }
}

TEST_F(WarmStarting, NewRatingsAloneDoNotWipeOutTheOldOnes) {
  REQUIRE_REAL_DATA();
  run_json("split '" + real_data("ml-100k/u1.base") +
           "' --train first --test later --fraction 0.2");
  const auto error = [&](const std::string& flags) -> double {
    return run_json("train --valid '" + real_data("ml-100k/u1.test") + "' " + flags)["valid_rmse"];
  };
  for (const std::string model :
       {"mf", "biased", "pmf", "pmf --link logistic", "bpmf --epochs 20"}) {
    const std::string flags = " --rank 16 --model " + model;
    const double old = error("first -o old" + flags);
    EXPECT_LT(error("later --warm-start old" + flags), old) << model;
  }
}

TEST_F(WarmStarting, AShortRunTakesNoLongerSteps) {
  write("g.csv", grid_csv());
  const Json step = run_json("train g.csv --rank 3 --reg 0.05 -o old")["lr"];
  EXPECT_EQ(run_json("train g.csv --warm-start old --epochs 2")["lr"], step);
  EXPECT_EQ(run_json("train g.csv --warm-start old")["epochs"], 10);
}

TEST_F(WarmStarting, MisfitsAreNamed) {
  run_json("train t.csv --rank 3 -o old");
  expect_error("train new.csv --warm-start old --rank 4", 1, {"old has --rank 3"});
  expect_error("train new.csv --warm-start old --model mf", 1, {"old has --model biased"});
  expect_error("train new.csv --warm-start t.csv", 1, {"t.csv is not a tilemf model"});
  write("other.csv", "p,q,10\n");
  const Outcome outcome = run("train other.csv --warm-start old -q");
  EXPECT_THAT(outcome.err, HasSubstr("knows none of these users and items"));
  EXPECT_THAT(outcome.err, HasSubstr("from 10 to 10, but the model's from 1 to 5"));
}

}  // namespace
}  // namespace tilemf::test
