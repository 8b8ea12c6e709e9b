#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using Export = ProgramTest;

TEST_F(Export, LetsNumPyReproducePredictionsAndListsOfEveryModel) {
  run_json("synth --users 60 --items 90 --ratings 1500 -o generated.csv");
  write("odd.csv", "\"a, \"\"b\"\"\",007,5\n\xC3\xA9,\" x\",1\n");
  shell("tail -n +2 generated.csv | cut -d, -f1-3 | cat - odd.csv > ratings.csv");
  for (const std::string model : {"mf", "biased", "pmf --reg 1", "pmf --link logistic --reg 0.05",
                                  "bpmf", "als", "biased --loss poisson"}) {
    SCOPED_TRACE(model);
    run_json("train ratings.csv -o m --rank 9 --epochs 20 --model " + model);
    const Outcome outcome = shell(
        "tilemf export m -o out/factors >&2 && tilemf predict m ratings.csv > predictions.csv && "
        "tilemf recommend m --all --top 3 --min-ratings 1 > lists.csv && /usr/bin/python3 '" +
        source_path("tests/apps/check_export.py") +
        "' out/factors ratings.csv predictions.csv lists.csv");
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    const Json found = Json::parse(outcome.out);
    EXPECT_EQ(found["predictions"], 1502);
    EXPECT_EQ(found["listed"], 62 * 3);
    EXPECT_EQ(found["listed_but_rated"], 0);
    for (const char* error : {"prediction_error", "score_error", "rank_error"}) {
      EXPECT_LT(found[error], 1e-4) << error;
    }
  }
}

TEST_F(Export, RefusesAFileInThePlaceOfTheFolder) {
  write("t.csv", kTinyCsv);
  run_json("train t.csv -o m");
  expect_error("export m -o t.csv", 1, {"t.csv", "folder"});
  EXPECT_EQ(read("t.csv"), kTinyCsv);
}

}  // namespace
}  // namespace tilemf::test
