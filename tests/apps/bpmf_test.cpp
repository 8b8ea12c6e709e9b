#include <array>
#include <string>

#include <fmt/format.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using Bpmf = ProgramTest;

TEST_F(Bpmf, RefusesWhatDoesNotApply) {
  write("t.csv", kTinyCsv);
  for (const std::string flag :
       {"--lr 0.1", "--bias-lr 0.1", "--lr-decay none", "--reg 0", "--bias-reg 1", "--sigma 1",
        "--sigma-user 1", "--sigma-item 1", "--init uniform", "--init-scale 1",
        "--scheduler hogwild", "--link logistic"}) {
    expect_error("train t.csv --model bpmf " + flag, 2, {flag.substr(0, flag.find(' ')), "bpmf"});
  }
}

TEST_F(Bpmf, WritesOneFileOnAnyThreads) {
  write("g.csv", grid_csv());
  for (const int threads : {1, 2, 8}) {
    run_json(fmt::format("train g.csv --model bpmf --epochs 15 --threads {0} -o {0}", threads));
    EXPECT_TRUE(read(std::to_string(threads)) == read("1")) << threads;
  }
  run_json("train g.csv --model bpmf --epochs 15 --seed 2 -o other");
  EXPECT_NE(run_json("eval other g.csv")["rmse"], run_json("eval 1 g.csv")["rmse"]);
}

// There are enough ratings that the sweeps before the last log the error of a sample.
TEST_F(Bpmf, GoesOnFromAFinishedRunAsIfUnbroken) {
  run_json("synth --users 500 --items 300 --ratings 40000 -o r.store");
  const std::string train = "train r.store --model bpmf --rank 5 --holdout 0.1 ";
  run_json(train + "--epochs 12 --threads 1 -o whole");
  run_json(train + "--epochs 5 --threads 2 --checkpoint c");
  run_json(train + "--epochs 12 --resume c -o resumed");
  EXPECT_TRUE(read("resumed") == read("whole"));

  // The kept model's history, too.
  run_json(train + "--patience 9 --epochs 12 -o whole");
  run_json(train + "--patience 9 --epochs 5 --checkpoint c");
  run_json(train + "--epochs 12 --resume c -o resumed");
  EXPECT_TRUE(read("resumed") == read("whole"));
}

// So few ratings cannot stop the chain from drifting away from the old rows.
TEST_F(Bpmf, AWarmStartKeepsTheFewRowsWhoseRatingsAreMissing) {
  run_json("synth --users 400 --items 200 --ratings 30000 -o all.csv");
  run_json("split all.csv --train first.csv --test valid.csv --fraction 0.3");
  run_json("train first.csv --model bpmf --rank 16 --epochs 100 -o old");
  for (const std::string missing : {"$1 % 30 == 7", "$2 % 30 == 7", "$1 % 30 == 7 && seen[$1]++"}) {
    shell(fmt::format("awk -F, '!({0})' first.csv >most.csv; awk -F, '{0}' valid.csv >few.csv",
                      missing));
    run_json("train most.csv --warm-start old --epochs 100 -o new");
    EXPECT_NEAR(run_json("eval new few.csv")["rmse"], run_json("eval old few.csv")["rmse"], 0.02)
        << missing;
  }
}

// The mean row of the new ratings is then far from the old model's.
TEST_F(Bpmf, AWarmStartOnHarshUsersLeavesTheOthersAsTheyWere) {
  std::array<std::string, 2> by_kind;
  for (int user = 0; user < 100; ++user) {
    for (int item = 0; item < 60; ++item) {
      const int rating = user % 2 * 3 + item % 5 + (user * 7 + item * item) % 3;
      by_kind[user % 2] += fmt::format("{},{},{}\n", user, item, rating);
    }
  }
  write("all.csv", by_kind[0] + by_kind[1]);
  write("harsh.csv", by_kind[0]);
  write("kind.csv", by_kind[1]);
  run_json("train all.csv --model bpmf --rank 2 --epochs 30 -o old");
  run_json("train harsh.csv --warm-start old --epochs 12 -o new");
  EXPECT_NEAR(run_json("eval new kind.csv")["rmse"], run_json("eval old kind.csv")["rmse"], 0.05);
}

TEST_F(Bpmf, AWarmStartOnNewRatingsAloneKeepsWhatTheOldOnesTaught) {
  run_json("synth --users 400 --items 200 --ratings 30000 -o all.csv");
  run_json("split all.csv --train rest.csv --test valid.csv");
  run_json("split rest.csv --train first.csv --test later.csv --fraction 0.3 --seed 2");
  const std::string train = "train --model bpmf --rank 8 --valid valid.csv ";
  const double old = run_json(train + "first.csv --epochs 40 -o old")["valid_rmse"];
  const std::string warm = train + "later.csv --warm-start old ";
  EXPECT_LT(run_json(warm + "--epochs 40 -o whole")["valid_rmse"], old);

  run_json(warm + "--epochs 15 --checkpoint c");
  run_json(warm + "--epochs 40 --resume c -o resumed");
  EXPECT_TRUE(read("resumed") == read("whole"));
}

TEST_F(Bpmf, ReachesThePublishedAccuracyWithTheSavedModel) {
  REQUIRE_REAL_DATA();
  const std::string train = real_data("ml-100k/u1.base");
  const std::string valid = real_data("ml-100k/u1.test");
  const Json run = run_json(fmt::format("train '{}' --model bpmf --valid '{}' -o m", train, valid));
  const auto saved = [&](const std::string& ratings) {
    return run_json(fmt::format("eval m '{}'", ratings))["rmse"].get<double>();
  };
  EXPECT_LE(run["valid_rmse"], 0.8809 + 0.0015);
  EXPECT_NEAR(run["valid_rmse"], saved(valid), 1e-6);
  EXPECT_NEAR(run["history"].back()["train_rmse"], saved(train), 1e-6);
}

TEST_F(Bpmf, BeatsBiasedOnOtherSets) {
  REQUIRE_REAL_DATA();
  for (const char* set : {"ml-latest-small/ratings.csv", "movietweetings/ratings.dat"}) {
    const std::string train = fmt::format("train '{}' --holdout 0.1", real_data(set));
    EXPECT_LT(run_json(train + " --model bpmf --epochs 60")["valid_rmse"],
              run_json(train + " --model biased")["valid_rmse"])
        << set;
  }
}

}  // namespace
}  // namespace tilemf::test
