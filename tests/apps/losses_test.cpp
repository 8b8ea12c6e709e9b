#include <cmath>
#include <fstream>
#include <map>

#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using OtherLoss = ProgramTest;

TEST_F(OtherLoss, ReportsItsOwnMeasureBesideRmse) {
  write("t.csv", "a,x,1\na,y,0\nb,x,1\nb,z,0\nc,y,0.5\nc,z,1\n");
  write("v.csv", "a,z,1\nb,y,0\nnew,x,0.5\n");
  for (const auto& [loss, measure] : {std::pair<std::string, std::string>("absolute", "mae"),
                                      {"cross-entropy", "log_loss"},
                                      {"poisson", "deviance"}}) {
    const Json trained = run_json("train t.csv --valid v.csv -o m --loss " + loss);
    EXPECT_EQ(trained["metric"], measure);
    EXPECT_EQ(trained["precision"], "float32");
    const Json rows = run_json("predict m v.csv")["rows"];
    const double a = rows[0]["prediction"];
    const double b = rows[1]["prediction"];
    const double c = rows[2]["prediction"];
    const std::map<std::string, double> sums{
        {"mae", 1 - a + b + std::abs(c - 0.5)},
        {"log_loss", -std::log(a) - std::log(1 - b) - std::log(c * (1 - c)) / 2},
        {"deviance", 2 * (-std::log(a) - 1 + a + b + std::log(0.5 / c) / 2 - 0.5 + c)}};
    EXPECT_NEAR(trained["valid_" + measure], sums.at(measure) / 3, 1e-5);
    const Json judged = run_json("eval m v.csv");
    EXPECT_EQ(judged[measure], trained["valid_score"]);
    EXPECT_EQ(judged["rmse"], trained["valid_rmse"]);
    EXPECT_EQ(read("m")[8], 3) << "earlier releases must refuse it";
  }
}

TEST_F(OtherLoss, WhatMakesNoSenseIsRefusedWithTheCause) {
  write("stars.csv", kTinyCsv);
  write("signs.csv", "a,x,-1\nb,x,1\n");
  write("likes.csv", "a,x,0\nb,x,1\n");
  expect_error("train stars.csv --loss cross-entropy", 1, {"from 1 to 5", "0 for no"});
  expect_error("train likes.csv --loss cross-entropy --valid stars.csv", 1,
               {"validation", "0 for no"});
  expect_error("train signs.csv --loss poisson", 1, {"not negative"});
  expect_error("train signs.csv --model mf --non-negative", 1, {"below 0", "--model biased"});
  expect_error("train stars.csv --model pmf --non-negative", 2, {"below the mean"});
  expect_error("train likes.csv --model mf --non-negative --loss cross-entropy", 2, {"below 0.5"});
  expect_error("train stars.csv --model pmf --link logistic --loss absolute", 2,
               {"--link logistic"});
  expect_error("train stars.csv --loss absolute --precision int16", 2, {"float32"});
  expect_error("train stars.csv --model als --loss absolute", 2, {"only to mf, biased or pmf"});
  expect_error("train stars.csv --holdout 0.2 --metric deviance", 2, {"--loss poisson"});
  run_json("train likes.csv --loss cross-entropy -o m");
  expect_error("eval m stars.csv", 1, {"0 for no"});
  expect_error("recommend m --ratings stars.csv", 1, {"0 for no"});
  expect_error("train likes.csv --warm-start m --loss poisson", 1, {"cannot change"});
}

TEST_F(OtherLoss, TunePrintsACommandThatKeepsIt) {
  write("g.csv", grid_csv());
  const std::string command = run_json(
      "tune g.csv --model mf --loss absolute --non-negative --trials 3 --epochs 5")["command"];
  EXPECT_THAT(command, testing::HasSubstr("--loss absolute --non-negative --rank"));
  EXPECT_EQ(shell(command).exit_code, 0);
}

TEST_F(OtherLoss, DefaultsReachTheDocumentedFigures) {
  REQUIRE_REAL_DATA();
  const std::string stars =
      real_data("ml-1m/train.dat") + " --valid " + real_data("ml-1m/probe.dat");
  EXPECT_LE(run_json("train --loss absolute " + stars)["valid_mae"], 0.655);
  EXPECT_LE(run_json("train --model mf --non-negative " + stars)["valid_rmse"], 0.840);
  for (const std::string name : {"train", "probe"}) {
    shell("awk -F:: '{print $1, $2, ($3 >= 4)}' " + real_data("ml-1m/" + name + ".dat") + " > " +
          name);
  }
  EXPECT_LE(run_json("train train --valid probe --loss cross-entropy")["valid_log_loss"], 0.506);
}

TEST_F(OtherLoss, PoissonBeatsTheRowAndColumnMeansOnPlayCounts) {
  REQUIRE_REAL_DATA();
  const auto for_each_line = [](const std::string& name, const auto& visit) {
    std::ifstream file(real_data("lastfm/" + name));
    std::array<std::string, 2> ids;
    for (double plays = 0; file >> ids[0] >> ids[1] >> plays;) visit(ids, plays);
  };
  const Json trained = run_json("train " + real_data("lastfm/train.tsv") +
                                " --loss poisson --valid " + real_data("lastfm/test.tsv"));
  for (const size_t side : {0, 1}) {
    std::map<std::string, std::pair<double, double>> totals;
    for_each_line("train.tsv", [&](const auto& ids, double plays) {
      totals[ids[side]].first += plays;
      ++totals[ids[side]].second;
    });
    double deviance = 0;
    double count = 0;
    for_each_line("test.tsv", [&](const auto& ids, double plays) {
      const auto [sum, pairs] = totals[ids[side]];
      const double mean = pairs > 0 ? sum / pairs : trained["mean"].get<double>();
      deviance += 2 * (plays * std::log(plays / mean) - plays + mean);
      ++count;
    });
    EXPECT_LT(trained["valid_deviance"], deviance / count) << side;
  }
}

}  // namespace
}  // namespace tilemf::test
