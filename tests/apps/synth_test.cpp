#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using Synth = ProgramTest;

TEST_F(Synth, WritesExactlyTheShapeAskedFor) {
  run_json("synth --users 300 --items 200 --ratings 9000 -o a.csv");
  const Json info = run_json("info a.csv");
  EXPECT_EQ(info["users"], 300);
  EXPECT_EQ(info["items"], 200);
  EXPECT_EQ(info["ratings"], 9000);
  EXPECT_EQ(info["duplicates"], 0);
}

TEST_F(Synth, FollowsTheSeedAndNotTheThreads) {
  run_json("synth --shape ml-1m --threads 1 -o a.csv");
  run_json("synth --shape ml-1m --threads 3 -o b.csv");
  run_json("synth --shape ml-1m --seed 2 -o c.csv");
  EXPECT_TRUE(read("a.csv") == read("b.csv"));
  EXPECT_FALSE(read("a.csv") == read("c.csv"));
}

TEST_F(Synth, AStoreIsTheConvertedCsv) {
  run_json("synth --users 300 --items 200 --ratings 9000 -o a.csv");
  run_json("synth --users 300 --items 200 --ratings 9000 -o a.store");
  run_json("convert a.csv -o b.store");
  EXPECT_TRUE(read("a.store") == read("b.store"));
}

TEST_F(Synth, PlantsASignalThatFactorsFind) {
  run_json("synth --shape ml-1m -o a.store");
  const double without =
      run_json("train a.store --holdout 0.1 --rank 1 --init-scale 1e-30")["valid_rmse"];
  const double with = run_json("train a.store --holdout 0.1")["valid_rmse"];
  EXPECT_LT(with, without - 0.03);
}

TEST_F(Synth, UsersChooseByTasteSoThatListsBeatTheMostPopularItems) {
  run_json("synth --users 2000 --items 2000 --ratings 100000 -o a.store");
  // Without the values, only the choice of items is left to learn from.
  for (const std::string model : {"als", "bpr"}) {
    const Json result =
        run_json("train a.store --holdout 0.1 --values ignore --rank 16 --model " + model);
    EXPECT_GT(result.at("valid_score"),
              1.5 * result["baselines"].at("popular_ndcg@10").get<double>())
        << model;
  }
}

TEST_F(Synth, RefusesMoreRatingsThanPairs) {
  expect_error("synth --users 3 --items 3 --ratings 10 -o a.csv", 2, {"--ratings"});
  EXPECT_TRUE(listing().empty());
}

}  // namespace
}  // namespace tilemf::test
