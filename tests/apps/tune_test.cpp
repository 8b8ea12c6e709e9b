#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;

class Tune : public ProgramTest {
 protected:
  Tune() { run_json("synth --users 100 --items 80 --ratings 4000 -o r.csv"); }

  static size_t count_ended(const Json& result, const std::string& status) {
    return std::ranges::count_if(result["trials"],
                                 [&](const Json& trial) { return trial["status"] == status; });
  }
};

TEST_F(Tune, PrintsTheCommandOfTheWinnerForEveryModel) {
  for (const std::string model : {"mf", "biased", "pmf", "pmf --link logistic",
                                  "pmf --sigma-user 0.3 --sigma-item 0.7", "bpmf"}) {
    SCOPED_TRACE(model);
    const std::string flags = "r.csv --epochs 8 --seed 7 --model " + model;
    const Json result = run_json("tune --trials 5 -o m " + flags);
    const Json& trials = result["trials"];
    EXPECT_THAT(trials.size(), testing::AllOf(testing::Ge(3), testing::Le(5)));
    EXPECT_EQ(trials[0]["valid_rmse"], run_json("train --holdout 0.1 " + flags)["valid_rmse"]);
    for (const Json& trial : trials) {
      if (trial["status"] != "finished") continue;
      EXPECT_LE(result["best"]["valid_rmse"], trial["valid_rmse"]);
    }
    EXPECT_EQ(result["best"]["lr"].is_null(), model == "bpmf");

    const std::string command = result["command"];
    EXPECT_EQ(shell("mv m tuned && " + command + " && cmp m tuned").exit_code, 0) << command;
    EXPECT_EQ(Json::parse(shell(command + " --holdout 0.1 --json").out)["valid_rmse"],
              result["best"]["valid_rmse"]);
  }
}

TEST_F(Tune, BeatsTheDefaultsAndDropsPoorTrials) {
  // Without noise the rule's penalty is far too high, and so few ratings get no pilot runs.
  std::string text;
  for (int cell = 0; cell < 14 * 14; ++cell) {
    const int user = cell / 14;
    const int item = cell % 14;
    text += std::to_string(user) + ',' + std::to_string(item) + ',' +
            std::to_string(1 + (user % 7) * (item % 4) % 5) + '\n';
  }
  write("grid.csv", text);
  const Json result = run_json("tune grid.csv --rank 8");
  EXPECT_LT(result["best"]["valid_rmse"], result["trials"][0]["valid_rmse"].get<double>() / 2);
  EXPECT_LE(result["trials"].size(), 30);
  EXPECT_GT(count_ended(result, "dropped"), 0);
  for (const Json& trial : result["trials"]) EXPECT_EQ(trial["rank"], 8);
}

TEST_F(Tune, FollowsTheSeedAndNotTheThreads) {
  synth_for_threads("many");
  const std::string tune = "tune many --trials 6 --rank 8 --epochs 4";
  const std::string first = run(tune + " --threads 1").out;
  EXPECT_THAT(first, HasSubstr("the best of 6 trials\ntilemf train many --model biased"));
  EXPECT_EQ(run(tune + " --threads 3").out, first);
  EXPECT_NE(run(tune + " --seed 2").out.substr(0, 20), first.substr(0, 20));
}

TEST_F(Tune, RecordsDivergedTrialsAndGoesOn) {
  const Json result = run_json("tune r.csv --init uniform --lr 0.05 --trials 12");
  EXPECT_EQ(result["trials"][0]["status"], "diverged");
  EXPECT_TRUE(result["trials"][0]["valid_rmse"].is_null());
  EXPECT_EQ(result["best"]["status"], "finished");

  write("m", "earlier");
  expect_error("tune r.csv --lr 50 -o m", 1, {"r.csv", "every trial", "--lr"});
  EXPECT_EQ(read("m"), "earlier");
}

TEST_F(Tune, FinishesOneTrialHoweverShortTheTime) {
  const Json result = run_json("tune r.csv --seconds 1e-9");
  EXPECT_EQ(result["trials"].size(), 1);
  EXPECT_EQ(count_ended(result, "finished"), 1);
}

TEST_F(Tune, ValidatesOnAFile) {
  run_json("split r.csv --train a.csv --test b.csv");
  const Json result = run_json("tune a.csv --valid b.csv --trials 3 -o m");
  EXPECT_NEAR(run_json("eval m b.csv")["rmse"], result["best"]["valid_rmse"], 1e-6);
  EXPECT_THAT(run("tune r.csv --valid b.csv --trials 1").err, HasSubstr("also occur in training"));
}

TEST_F(Tune, QuotesItsCommandForTheShell) {
  for (const std::string name : {"it's $(a) `b` *.csv", "\x1b[2J\n\xff'\\.csv", "-r"}) {
    write("name", name);
    write(name, "x|5|a\ny|3|a\nx|4|b\nbad\nz|2|b\ny|1|c\nz|3|c\n");
    const Outcome outcome = run(
        "tune --trials 2 --columns 3,1,2 --delimiter '|' --skip-bad-lines --isa scalar -o 'a m' "
        "-- \"$(cat name)\"");
    EXPECT_EQ(std::ranges::count_if(outcome.out, [](char c) { return c < ' ' || c > '~'; }), 2);
    write("script", outcome.out);
    EXPECT_EQ(shell("mv 'a m' tuned && bash script && cmp 'a m' tuned").exit_code, 0)
        << outcome.out << outcome.err;
  }
}

TEST_F(Tune, RefusesWhatCannotWork) {
  expect_error("tune r.csv --trials 0", 2, {"--trials 0"});
  expect_error("tune r.csv --seconds -1", 2, {"--seconds -1"});
  expect_error("tune r.csv --rank 8 --lr 0.1 --reg 0.1", 2, {"nothing is left", "--rank"});
  expect_error("tune r.csv --model bpmf --rank 8", 2, {"nothing is left", "bpmf"});
  expect_error("tune r.csv --model bpmf --reg 1", 2, {"--reg", "bpmf"});
  write("one.csv", "a,x,5\n");
  expect_error("tune one.csv", 1, {"one rating"});
}

}  // namespace
}  // namespace tilemf::test
