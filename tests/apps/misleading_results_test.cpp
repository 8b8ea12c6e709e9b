// Runs that end without an error must not mislead either.

#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Results : public ProgramTest {
 protected:
  // Generated ratings with more than a thousand items, of which many have few ratings.
  void make_long_tail(const std::string& flags = "") const {
    run_json("synth --users 600 --items 6000 --ratings 90000 -o r.csv");
    run_json("train r.csv --rank 8 --epochs 10 -o m " + flags);
  }

  // How many rows of the lists of `model` are pairs of `ratings`.
  int count_rated(const std::string& model, const std::string& ratings) const {
    const Outcome outcome = shell(
        "tilemf recommend " + model +
        " --all --top 20 -q >lists.csv && awk -F, "
        "'NR == FNR { rated[$1 FS $2]; next } ($1 FS $3) in rated { ++n } END { print n + 0 }' " +
        ratings + " lists.csv");
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return std::stoi(outcome.out);
  }
};

TEST_F(Results, ANewUsersListDoesNotDependOnWhoElseIsNew) {
  make_long_tail();
  std::string guests = "me,1,5\nme,2,1\nme,3,4\n";
  write("one.csv", guests);
  for (int user = 0; user < 400; ++user) guests += "other" + std::to_string(user) + ",1,3\n";
  write("many.csv", guests);
  const Json alone = run_json("recommend m --ratings one.csv");
  const Json together = run_json("recommend m --ratings many.csv");
  const Json threshold = run_json("recommend m --user 1")["min_ratings"];
  EXPECT_GT(threshold, 1);
  EXPECT_EQ(alone["min_ratings"], threshold);
  EXPECT_EQ(together["min_ratings"], threshold);
  ASSERT_EQ(alone["rows"].size(), 10);
  for (size_t at = 0; at < 10; ++at) EXPECT_EQ(alone["rows"][at], together["rows"][at]);
}

TEST_F(Results, AShortListIsTheHeadOfALongOne) {
  make_long_tail();
  for (const std::string command : {"recommend m --user 1", "similar m --item 1"}) {
    const Json few = run_json(command + " --top 5");
    const Json many = run_json(command + " --top 700");
    EXPECT_EQ(few["min_ratings"], many["min_ratings"]);
    for (size_t at = 0; at < 5; ++at) EXPECT_EQ(few["rows"].at(at), many["rows"].at(at)) << command;
  }
  EXPECT_EQ(run_json("eval m r.csv --top 700")["min_ratings"],
            run_json("recommend m --user 1")["min_ratings"]);
}

TEST_F(Results, HeldOutRatingsAreNotRecommendedAndCanStillBeScored) {
  make_long_tail("--holdout 0.2");
  EXPECT_EQ(count_rated("m", "r.csv"), 0);

  run_json("split r.csv --fraction 0.2 --train train.csv --test test.csv");
  run_json("train train.csv --rank 8 --epochs 10 --valid test.csv -o apart");
  EXPECT_GT(count_rated("apart", "test.csv"), 0);
  const Json judged = run_json("eval m test.csv --top 20");
  EXPECT_GT(judged["recall"], 0);
  EXPECT_EQ(judged, run_json("eval apart test.csv --top 20"));

  // A warm start remembers them, beside its own.
  ASSERT_EQ(shell("awk -F, 'NR > 1 && $1 < 200 { print \"new\" $0 }' r.csv >new.csv").exit_code, 0);
  run_json("train new.csv --warm-start m --holdout 0.2 -o warm");
  EXPECT_EQ(count_rated("warm", "r.csv") + count_rated("warm", "new.csv"), 0);
  run_json("train new.csv --warm-start m -o warm");
  EXPECT_EQ(count_rated("warm", "r.csv"), 0);
}

TEST_F(Results, EvalCountsThePairsThatWereTrainedOn) {
  write("r.csv", kTinyCsv);
  run_json("train r.csv -o m");
  write("mixed.csv", "a,x,5\na,z,2\nc,y,1\nnew,x,3\n");
  EXPECT_EQ(run_json("eval m mixed.csv")["trained_pairs"], 2);
  EXPECT_THAT(run("eval m mixed.csv -q").err, HasSubstr("trained on 2 of its 4 pairs"));
  write("fresh.csv", "a,z,2\n");
  EXPECT_EQ(run_json("eval m fresh.csv")["trained_pairs"], 0);
  EXPECT_EQ(run("eval m fresh.csv -q").err, "");
}

TEST_F(Results, RatingsOnAnotherScaleAreNamedWhereverTheyAreScored) {
  write("r.csv", kTinyCsv);
  write("other.csv", "a,z,20\nb,y,100\n");
  run_json("train r.csv -o m");
  for (const char* command :
       {"eval m other.csv", "train r.csv --valid other.csv", "recommend m --ratings other.csv",
        "tune r.csv --valid other.csv --trials 1", "train other.csv --warm-start m"}) {
    EXPECT_THAT(run(std::string(command) + " -q").err,
                HasSubstr("other.csv: its ratings run from 20 to 100, but the model's from 1 to 5"))
        << command;
  }
}

TEST_F(Results, ARatingOutOfRangeDoesNotRescaleALogisticModel) {
  write("r.csv", grid_csv());
  run_json("train r.csv --model pmf --link logistic --rank 4 -o m");
  const double before = run_json("eval m r.csv")["rmse"];
  for (const char* line : {"1,1,10\n", "1,1,-3\n"}) {
    write("one.csv", line);
    const Outcome outcome = run("train one.csv --warm-start m -o warm -q");
    ASSERT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(outcome.err, HasSubstr("cannot predict outside"));
    EXPECT_NEAR(run_json("eval warm r.csv")["rmse"], before, 0.002) << line;
  }
}

TEST_F(Results, AWarmStartNamesRatingsThatItWouldFitAgain) {
  run_json("synth --users 300 --items 200 --ratings 10000 -o r.csv");
  run_json("split r.csv --fraction 0.3 --train old.csv --test new.csv");
  run_json("train old.csv --rank 4 -o m");
  EXPECT_THAT(run("train r.csv --warm-start m -q").err,
              testing::AllOf(HasSubstr("7,000 of its 10,000 ratings"),
                             HasSubstr("only the ratings that are new")));
  EXPECT_THAT(run("train new.csv --warm-start m -q").err, Not(HasSubstr("ratings that are new")));
}

TEST_F(Results, UnequalPriorsRepeatAndResume) {
  write("r.csv", grid_csv());
  for (const std::string sigmas :
       {"--sigma-user 0.3", "--sigma 0.7 --sigma-item 0.11", "--user-reg 12"}) {
    const std::string train = "train r.csv --model pmf --rank 3 " + sigmas;
    const std::string log = run(train + " --epochs 6 --checkpoint c -o first").err;
    const size_t flags = log.find("--model");
    ASSERT_NE(flags, std::string::npos) << log;
    run_json("train r.csv -o again " + log.substr(flags, log.find('\n', flags) - flags));
    EXPECT_TRUE(read("again") == read("first")) << sigmas;
    run_json(train + " --resume c -o resumed");
    EXPECT_TRUE(read("resumed") == read("first")) << sigmas;
  }
  expect_error("train r.csv --sigma 3 --resume c", 1, {"another --sigma"});
}

TEST_F(Results, TrainReportsTheThreadsThatHadWork) {
  write("r.csv", kTinyCsv);
  const Json result = run_json("train r.csv --threads 3");
  EXPECT_EQ(result["threads"], 3);
  EXPECT_EQ(result["busy_threads"], 1);
}

}  // namespace
}  // namespace tilemf::test
