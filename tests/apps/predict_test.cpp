#include <gmock/gmock.h>

#include "io/model/model_file.h"
#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;

class Predict : public ProgramTest {
 protected:
  void train(const std::string& ratings, const std::string& flags = "") {
    write("train.csv", ratings);
    run_json("train train.csv -o m " + flags);
  }
  Json predict(const std::string& pairs) {
    write("pairs.csv", pairs);
    return run_json("predict m pairs.csv")["rows"];
  }
};

TEST_F(Predict, GivesUnknownIdsTheTermsThatAreKnown) {
  train(kTinyCsv);
  const Factorization model = open_model(path("m")).model;
  const float bias_a = model.users.biases[IdIndex(model.users.ids).find("a")];
  const float bias_x = model.items.biases[IdIndex(model.items.ids).find("x")];
  const auto row = [](const char* user, const char* item, float value, const char* known) {
    return Json{{"user", user}, {"item", item}, {"prediction", value}, {"known", known}};
  };
  Json rows = predict("new,x,4\na,new,4\nnew,new,4\n");
  for (Json& each : rows) each["prediction"] = each["prediction"].get<float>();
  EXPECT_EQ(rows, Json({row("new", "x", 3 + bias_x, "item"), row("a", "new", 3 + bias_a, "user"),
                        row("new", "new", 3, "none")}));

  const Json eval = run_json("eval m pairs.csv");
  EXPECT_NEAR(eval["rmse"], std::hypot(1 - bias_x, 1 - bias_a, 1.0F) / std::sqrt(3), 1e-6);
  EXPECT_EQ(eval["unknown_users"], 2);
  EXPECT_EQ(eval["unknown_items"], 2);
}

TEST_F(Predict, WarnsOfWrongIdsEvenWhenQuiet) {
  train(kTinyCsv);
  const Outcome outcome = shell("printf '0,0\\n1,1\\n2,2\\n' | tilemf predict m - --quiet");
  EXPECT_EQ(outcome.out, "user,item,prediction,known\n0,0,3,none\n1,1,3,none\n2,2,3,none\n");
  EXPECT_THAT(outcome.err, HasSubstr("3 of 3"));
}

TEST_F(Predict, KeepsTheOrderAndRepeatsOfALongInput) {
  train(grid_csv());
  std::string pairs = "user,item\n";
  for (int n = 0; n < 200'000; ++n) {
    pairs += std::to_string(n * 7 % 211) + ',' + std::to_string(n % 199) + '\n';
  }
  write("pairs.csv", pairs);
  EXPECT_TRUE(shell("tilemf predict m pairs.csv --threads 3 | cut -d, -f1,2").out == pairs);
  EXPECT_EQ(shell("tilemf predict m pairs.csv --json | /usr/bin/python3 -c "
                  "'import json, sys; print(len(json.load(sys.stdin)[\"rows\"]))'")
                .out,
            "200000\n");
}

TEST_F(Predict, TakesAStoreAndNeedsNoTrainingData) {
  for (const std::string rank : {"1", "9"}) {
    train(kTinyCsv, "--rank " + rank);
    const std::string expected = shell("tilemf predict m train.csv | sort").out;
    EXPECT_EQ(std::ranges::count(expected, '\n'), 7);
    run_json("convert train.csv -o pairs.store");
    EXPECT_EQ(shell("rm train.csv && tilemf predict m pairs.store | sort").out, expected);
  }
}

TEST_F(Predict, ReturnsIdsAsTyped) {
  const std::string ratings = "u,007,5\nu,\"x, \"\"the\"\"\",1\nu,=1+1,3\nu,\xC3\xA9\\,2\n";
  train(ratings);
  std::vector<std::string> items;
  for (const Json& row : predict(ratings)) items.push_back(row["item"]);
  EXPECT_THAT(items, testing::ElementsAre("007", "x, \"the\"", "=1+1", "\xC3\xA9\\"));
  // Its own output names the same pairs, where no id needs the guard against formulas.
  write("pairs.csv", "u,007\nu,\"x, \"\"the\"\"\"\nu,\xC3\xA9\\\n");
  const std::string once = run("predict m pairs.csv").out;
  write("again.csv", once);
  EXPECT_EQ(run("predict m again.csv").out, once);
}

TEST_F(Predict, PrintsNothingOfAShortInputWithABadLine) {
  train(kTinyCsv);
  write("pairs.csv", "a,x\nb,y\nc,z\nc\n");
  expect_error("predict m pairs.csv --json", 1, {"pairs.csv", "line 4"});
}

}  // namespace
}  // namespace tilemf::test
