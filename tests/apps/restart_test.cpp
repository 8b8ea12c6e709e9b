// A learning rate that the program chose never ends a run, in any command.
#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Restarts : public ProgramTest {
 protected:
  Restarts() { write("r.csv", unstable_csv()); }

  // Expects a warning and a success. Returns the flags that the log gave last.
  std::string flags_after_restart(const std::string& arguments) const {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << arguments << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("warning: training diverged in epoch")) << arguments;
    const size_t flags = outcome.err.rfind("with --model");
    if (flags == std::string::npos) return "";
    return outcome.err.substr(flags + 4, outcome.err.find('\n', flags) - flags - 4);
  }
};

TEST_F(Restarts, AHotItemNeedsNoneUnderPmf) {
  write("hot.csv", hot_item_csv(300'000, 2999, 997));
  for (const std::string epochs : {"30", "15", "8"}) {
    const Outcome outcome = run("train hot.csv --model pmf --json --epochs " + epochs);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_THAT(outcome.err, Not(HasSubstr("diverged")));
    EXPECT_LT(Json::parse(outcome.out)["train_rmse"], 0.7) << epochs;  // half of the mean's
  }
}

TEST_F(Restarts, TheLogAndTheJsonRepeatTheRun) {
  for (const std::string model : {"biased", "mf", "mf --epochs 4"}) {
    const std::string train = "train r.csv --reg 0 --model " + model;
    run_json("train r.csv -o by_log" + flags_after_restart(train + " -o first"));
    EXPECT_TRUE(read("by_log") == read("first")) << model;

    const Json result = run_json(train);
    EXPECT_LT(result["train_rmse"], 1.4) << model;
    EXPECT_EQ(result["history"].size(), result["planned_epochs"]);
    std::string flags =
        " --lr " + result["lr"].dump() + " --precision " + result["precision"].dump();
    if (model == "biased") flags += " --bias-lr " + result["bias_lr"].dump();
    run_json(train + " -o by_json" + flags);
    EXPECT_TRUE(read("by_json") == read("first")) << model;
  }
}

TEST_F(Restarts, AllFoldsAndTheSavedModelShareTheNewRate) {
  const std::string flags =
      flags_after_restart("train r.csv --model mf --reg 0 --folds 3 -o first");
  const Json chosen = run_json("train r.csv --model mf --reg 0 --folds 3 -o first");
  const Json given = run_json("train r.csv --folds 3 -o second" + flags);
  EXPECT_EQ(chosen["lr"], given["lr"]);
  EXPECT_EQ(chosen["folds"], given["folds"]);
  EXPECT_TRUE(read("first") == read("second"));
}

TEST_F(Restarts, AResumedRunEndsAsAnUnbrokenOne) {
  const std::string train = "train r.csv --reg 0 --lr-decay none ";
  flags_after_restart(train + "--epochs 20 --checkpoint after -o whole");
  run_json(train + "--resume after -o again");
  EXPECT_TRUE(read("again") == read("whole"));

  EXPECT_THAT(run(train + "--epochs 1 --checkpoint before").err, Not(HasSubstr("diverged")));
  flags_after_restart(train + "--epochs 20 --resume before -o resumed");
  EXPECT_TRUE(read("resumed") == read("whole"));
}

TEST_F(Restarts, AWarmStartFromRatingsOfAnotherScale) {
  write("small.csv", grid_csv());
  shell("awk -F, '{print $1 FS $2 FS 1000 * $3}' small.csv >large.csv");
  run_json("train large.csv --rank 8 -o old");
  const std::string train = "train small.csv --warm-start old ";
  run_json(train + "-o second" + flags_after_restart(train + "-o first"));
  EXPECT_TRUE(read("first") == read("second"));
}

TEST_F(Restarts, TuneStartsFromTheRateThatTrainEndsWith) {
  const std::string flags = " r.csv --model mf --reg 0 --holdout 0.02";
  const Json result = run_json("tune --trials 1 -o tuned" + flags);
  EXPECT_EQ(result["best"]["valid_rmse"], run_json("train" + flags)["valid_rmse"]);
  const std::string command = result["command"];
  EXPECT_EQ(shell("mv tuned first && " + command + " && cmp tuned first").exit_code, 0);
}

TEST_F(Restarts, BenchMeasuresAndReportsTheNewRate) {
  const std::string flags = " r.csv --model mf --reg 0 --holdout 0.02 --epochs 10 --threads 1";
  const Json runs = run_json("bench --repeats 2 --rank 16,64" + flags)["runs"];
  ASSERT_EQ(runs.size(), 4);
  for (const Json& measured : runs) {
    const Json trained = run_json("train --rank " + measured["rank"].dump() + flags);
    EXPECT_EQ(measured["lr"], trained["lr"]);
    EXPECT_EQ(measured["valid_rmse"], trained["valid_rmse"]);
  }
}

TEST_F(Restarts, ARateOfTheUsersEndsTheRunWithOneThatWorks) {
  write("g.csv", grid_csv());
  for (const std::string rates : {"--lr 50", "--lr 5 --bias-lr 5", "--bias-lr 5",
                                  "--model mf --lr 50", "--model pmf --lr 50"}) {
    const Outcome outcome = run("train g.csv " + rates);
    ASSERT_EQ(outcome.exit_code, 1) << rates;
    const size_t advice = outcome.err.find("such as ") + 8;
    const std::string model =
        rates.starts_with("--model") ? rates.substr(0, rates.find("--lr")) : "";
    const std::string flags = outcome.err.substr(advice, outcome.err.find(',', advice) - advice);
    EXPECT_LT(run_json("train g.csv --holdout 0.1 " + model + flags)["valid_rmse"], 0.8) << flags;
  }
}

}  // namespace
}  // namespace tilemf::test
