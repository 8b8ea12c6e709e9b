#include <cmath>

#include <gmock/gmock.h>

#include "core/random.h"
#include "tests/support/program.h"

namespace tilemf::test {
namespace {

class Train : public ProgramTest {
 protected:
  Train() {
    write("t.csv", kTinyCsv);
    write("g.csv", grid_csv());
  }
};

constexpr const char* kSgdModels[] = {"mf", "biased", "pmf", "pmf --link logistic"};

TEST_F(Train, ReportsTheKeysThatScriptsRelyOn) {
  const Json result = run_json("train g.csv --rank 8 --epochs 3 --threads 2");
  const Json expected = {{"model", "biased"}, {"rank", 8},           {"epochs", 3},
                         {"threads", 2},      {"scheduler", "dsgd"}, {"ratings", 16000},
                         {"users", 200},      {"items", 200},        {"valid_rmse", nullptr}};
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(result.at(key), value) << key;
  EXPECT_TRUE(result.at("isa").is_string());
  EXPECT_DOUBLE_EQ(result.at("updates_per_second"),
                   48000 / result["seconds"]["train"].get<double>());
  EXPECT_GT(result["seconds"].at("load"), 0);
  EXPECT_EQ(result["seconds"].at("save"), 0);
  const Json& last = result.at("history").at(2);
  EXPECT_EQ(last.at("epoch"), 3);
  EXPECT_LT(last.at("train_rmse"), result["history"][0]["train_rmse"]);
  EXPECT_GT(last.at("seconds"), 0);
  EXPECT_TRUE(last.at("valid_rmse").is_null());
}

TEST_F(Train, LogsALineAnEpochUnlessQuiet) {
  EXPECT_THAT(run("train g.csv --epochs 2 --holdout 0.1").err,
              testing::ContainsRegex("epoch 1/2 .*valid RMSE .*\nepoch 2/2 "));
  EXPECT_EQ(run("train g.csv --epochs 2 --quiet").err, "");
}

TEST_F(Train, EveryModelLearnsAndEvalAgrees) {
  for (const std::string model : kSgdModels) {
    EXPECT_LT(run_json("train g.csv --holdout 0.1 --model " + model)["valid_rmse"], 0.8) << model;
    const double logged = run_json("train g.csv --valid g.csv -o m --model " + model)["valid_rmse"];
    EXPECT_NEAR(run_json("eval m g.csv")["rmse"], logged, 1e-6) << model;
  }
}

TEST_F(Train, ModelBytesFollowTheSeedAndNotTheThreads) {
  run_json("synth --users 5000 --items 3000 --ratings 900000 -o big.store");
  for (const std::string model : kSgdModels) {
    const auto bytes = [&](const std::string& flags) {
      run_json("train big.store --rank 20 --epochs 2 -o m --model " + model + " " + flags);
      return read("m");
    };
    const std::string serial = bytes("--threads 1");
    for (const std::string threads : {"2", "3", "8"}) {
      EXPECT_TRUE(bytes("--threads " + threads) == serial) << model << " on " << threads;
    }
    EXPECT_FALSE(bytes("--seed 2") == serial);
  }
}

TEST_F(Train, TextAndItsStoreGiveOneModel) {
  synth_for_threads("many.csv");
  run_json("convert many.csv -o many.store");
  run_json("train many.csv --epochs 3 -o a --threads 64");
  run_json("train many.store --epochs 3 -o b --threads 1");
  EXPECT_TRUE(read("a") == read("b"));
}

TEST_F(Train, ThePrintedFlagsRepeatTheRun) {
  for (const std::string model : kSgdModels) {
    const std::string log = run("train g.csv -o a --model " + model).err;
    const size_t flags = log.rfind("--model");  // a run that starts again prints them again
    run_json("train g.csv -o b " + log.substr(flags, log.find('\n', flags) - flags));
    EXPECT_TRUE(read("a") == read("b")) << log;
  }
}

TEST_F(Train, SigmasSetThePriors) {
  run_json("train g.csv --model pmf --sigma 1 --sigma-user 0.5 --sigma-item 0.5 -o a");
  run_json("train g.csv --model pmf --reg 4 -o b");
  EXPECT_TRUE(read("a") == read("b"));
}

TEST_F(Train, DivergenceNamesTheRemedyAndKeepsTheEarlierModel) {
  run_json("train g.csv -o m");
  const std::string earlier = read("m");
  expect_error("train g.csv --lr 50 -o m", 1, {"diverged in epoch", "--lr"});
  EXPECT_TRUE(read("m") == earlier);
}

TEST_F(Train, AnOutlierNeverSavesANan) {
  write("outlier.csv", grid_csv() + "1,1,1e6\n");
  const Outcome outcome = run("train outlier.csv -o m");
  if (outcome.exit_code == 0) {
    EXPECT_TRUE(run_json("eval m g.csv")["rmse"].is_number());
  } else {
    EXPECT_THAT(outcome.err, testing::HasSubstr("diverged in epoch"));
    EXPECT_FALSE(std::filesystem::exists(path("m")));
  }
}

TEST_F(Train, ConstantRatingsArePredicted) {
  write("flat.csv", "a,x,4\na,y,4\nb,x,4\n");
  for (const std::string model : kSgdModels) {
    EXPECT_EQ(run_json("train flat.csv --valid flat.csv --model " + model)["valid_rmse"], 0);
  }
}

TEST_F(Train, WrongFlagsAreNamed) {
  for (const std::string flag :
       {"--rank 0", "--rank 1025", "--rank 1.5", "--epochs 0", "--lr -1", "--lr nan", "--reg -1",
        "--threads -1", "--threads 0", "--holdout 1", "--model svd", "--isa mmx", "--link logistic",
        "--sigma 1", "--lr 1e300", "--plot p.png", "--scheduler fast", "--no-such-flag"}) {
    expect_error("train t.csv " + flag, 2, {flag.substr(0, flag.find(' '))});
  }
  expect_error("train missing.csv", 1, {"missing.csv"});
}

TEST_F(Train, EvalCountsUnknownRowsAndInfoDescribesTheModel) {
  run_json("train t.csv --rank 9 -o m");
  std::filesystem::remove(path("t.csv"));
  write("new.csv", "new,x,4\na,new,4\nnew,new,4\n");
  const Json errors = run_json("eval m new.csv");
  EXPECT_EQ(errors["ratings"], 3);
  EXPECT_EQ(errors["unknown_users"], 2);
  EXPECT_EQ(errors["unknown_items"], 2);
  write("strangers.csv", "p,q,1\np,r,4\n");
  const Json by_mean = run_json("eval m strangers.csv");
  EXPECT_NEAR(by_mean["rmse"], 1.58114, 1e-5);
  EXPECT_EQ(by_mean["mae"], 1.5);
  EXPECT_EQ(run_json("info m")["rank"], 9);
}

TEST_F(Train, DefaultsDoNotDivergeOnHeavyTails) {
  Random random(1);
  std::string plays;
  for (int line = 0; line < 20'000; ++line) {
    plays += std::to_string(line % 199) + ',' + std::to_string(line % 211) + ',' +
             std::to_string(std::floor(1 / (random.uniform() + 1e-6))) + '\n';
  }
  write("plays.csv", plays);
  for (const std::string model : kSgdModels) {
    const Json history = run_json("train plays.csv --model " + model)["history"];
    EXPECT_LT(history.back()["train_rmse"], history.front()["train_rmse"]) << model;
  }
  EXPECT_THAT(run("train plays.csv").err, testing::HasSubstr("standard deviations from the mean"));
}

TEST_F(Train, DefaultsDoNotDivergeOnFewBusyUsersOrLongRows) {
  Random random(1);
  std::string ratings;
  for (int line = 0; line < 30'000; ++line) {
    ratings += std::to_string(line % 3) + ',' + std::to_string(line / 3) + ',' +
               std::to_string(1 + random.below(5)) + '\n';
  }
  write("busy.csv", ratings);
  for (const std::string model : kSgdModels) {
    for (const std::string flags :
         {"busy.csv --epochs 2", "busy.csv --epochs 10", "g.csv --init uniform --rank 512"}) {
      EXPECT_EQ(run("train " + flags + " --model " + model).exit_code, 0) << model << flags;
    }
  }
}

TEST_F(Train, DefaultStepsDoNotPileUpNoiseInLongRows) {
  Random random(1);
  std::string ratings;
  for (int line = 0; line < 250'000; ++line) {
    ratings += std::to_string(line % 500) + ',' + std::to_string(line / 500) + ',' +
               std::to_string(1 + 4 * random.below(2)) + '\n';
  }
  write("noise.csv", ratings);
  for (const std::string model : {"biased", "pmf"}) {
    const Json result = run_json("train noise.csv --rank 256 --epochs 4 --reg 0 --model " + model);
    EXPECT_LT(result["train_rmse"], 2) << model;  // what the mean scores
  }
}

TEST_F(Train, NamesAMistypedFlagAndTheNearestOne) {
  expect_error("train g.csv --epoch 3", 2, {"no flag --epoch (did you mean --epochs?)"});
  expect_error("train g.csv --xyz", 2, {"no flag --xyz; see"});
  expect_error("eval m g.csv model", 2, {"'model' is one argument too many"});
  expect_error("eval m g.csv -o p.csv", 2, {"redirect the output with >"});
}

TEST_F(Train, InfoGivesTheSettingsUnderTheSameKeys) {
  for (const std::string model : {"biased", "pmf", "bpmf"}) {
    const Json run = run_json("train g.csv --epochs 3 -o m --checkpoint c --model " + model);
    EXPECT_EQ(run["reg"].is_null(), model == "bpmf");
    EXPECT_EQ(run["bias_lr"].is_null(), model != "biased");
    for (const Json& info : {run_json("info m"), run_json("info c")}) {
      for (const char* key : {"epochs", "planned_epochs", "lr", "reg", "user_reg", "bias_lr"}) {
        EXPECT_EQ(info.at(key), run.at(key)) << model << ' ' << key;
      }
    }
  }
}

TEST_F(Train, WarnsOnlyOfAModelThatLearnedNothing) {
  const auto warning = testing::HasSubstr("no better than the mean");
  EXPECT_THAT(run("train g.csv --holdout 0.1 --model pmf --lr 1e-9").err, warning);
  EXPECT_THAT(run("train g.csv --holdout 0.1 --model pmf").err, testing::Not(warning));
}

}  // namespace
}  // namespace tilemf::test
