#include <fmt/format.h>
#include <gmock/gmock.h>

#include "core/random.h"
#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;

// Generated: users like, and mostly rate, the items whose number is theirs modulo 3. Features tell
// that number. Users from 200 and items from 90 have features alone.
class WithFeatures : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  WithFeatures() {
    Random random(1);
    std::string ratings;
    for (uint32_t line = 0; line < 4000; ++line) {
      const uint32_t user = random.below(200);
      const uint32_t item =
          random.below(4) > 0 ? 3 * random.below(30) + user % 3 : random.below(90);
      ratings +=
          fmt::format("{},{},{}\n", user, item, (item % 3 == user % 3 ? 4 : 1) + random.below(2));
    }
    write("r.csv", ratings);
    write("users.csv", table("user", 0, 203));
    write("items.csv", table("item", 0, 99));
  }

  static std::string table(const std::string& noun, int first, int end) {
    std::string text = noun + ",name,group,noise\n";
    for (int id = first; id < end; ++id)
      text += fmt::format("{0},n{0},g{1},{2}\n", id, id % 3, mix(id) % 100);
    return text;
  }

  std::string train() const {
    return "train r.csv --rank 8 --item-features items.csv --user-features users.csv --model " +
           GetParam();
  }

  void expect_own_group(const std::string& command, const std::string& owner,
                        const std::string& item, size_t rows) const {
    const Json result = run_json(command);
    EXPECT_EQ(result["rows"].size(), rows) << command;
    for (const Json& row : result["rows"]) {
      EXPECT_EQ(std::stoi(row[owner].get<std::string>()) % 3,
                std::stoi(row[item].get<std::string>()) % 3)
          << command;
    }
  }
};

TEST_P(WithFeatures, RowsWithoutRatingsAreServed) {
  EXPECT_THAT(run(train() + " --holdout 0.1 -o m").err,
              testing::AllOf(HasSubstr("name: left out"), HasSubstr("group: 3 categories"),
                             HasSubstr("Adding 9 items")));
  EXPECT_EQ(read("m")[8], 3) << "earlier releases must refuse it";
  shell("seq 90 98 > new.txt");
  expect_own_group("recommend m --all --items new.txt --top 3", "user", "item", 203 * 3);
  expect_own_group("recommend m --user 201 --top 33 --explain 1", "user", "item", 33);
  expect_own_group("similar m --item 94 --top 20", "item", "similar", 20);
  write("pair.csv", "202,91\n");
  EXPECT_EQ(run_json("predict m pair.csv")["rows"][0]["known"], "both");
  EXPECT_EQ(run_json("export m -o out")["items"], 99);
  write("guest.csv", "301,1,5\n301,4,5\n301,94,5\n301,0,1\n");
  expect_own_group("recommend m --ratings guest.csv --top 5", "user", "item", 5);
}

TEST_P(WithFeatures, ANewRowIsWhatItWouldHaveBeenInTraining) {
  run_json(train() + " -o whole");
  shell("sed s/^95,/995,/ items.csv > renamed.csv; sed s/^200,/2000,/ users.csv > others.csv");
  write("old.csv", "200,95\n");
  write("new.csv", "2000,995\n");
  const std::string files = " --item-features renamed.csv --user-features others.csv";
  const Json fresh = run_json("predict whole new.csv" + files)["rows"][0];
  EXPECT_EQ(fresh["known"], "both");
  EXPECT_EQ(fresh["prediction"], run_json("predict whole old.csv")["rows"][0]["prediction"]);
  write("one.txt", "995\n");
  expect_own_group("recommend whole --user 2000 --user 2 --items one.txt --explain 1" + files,
                   "user", "item", 2);
}

TEST_P(WithFeatures, ARunIsRepeatableAndResumes) {
  const std::string run = train() + " --holdout 0.1 --patience 20";
  run_json(run + " --epochs 12 --threads 1 -o whole");
  run_json(run + " --epochs 5 --threads 3 --checkpoint saved");
  run_json(run + " --epochs 12 --resume saved -o resumed");
  EXPECT_TRUE(read("whole") == read("resumed"));
  write("items.csv", table("item", 1, 99));
  expect_error(run + " --resume saved", 1, {"features"});
}

TEST_P(WithFeatures, FoldsAndTuneTakeThem) {
  EXPECT_EQ(run_json(train() + " --epochs 4 --folds 2 -o m")["folds"].size(), 2);
  EXPECT_EQ(run_json("info m")["items"], 99);
  const Json search = run_json(
      "tune r.csv --trials 2 --epochs 4 --item-features items.csv -o m --model " + GetParam());
  const std::string saved = read("m");
  EXPECT_EQ(shell(search["command"]).exit_code, 0);
  EXPECT_TRUE(read("m") == saved);
}

TEST_P(WithFeatures, WhatCannotWorkIsRefused) {
  expect_error("train r.csv --item-features items.csv", 2, {"--model als", "--model bpmf"});
  run_json("train r.csv --epochs 2 -o plain --model " + GetParam());
  expect_error("recommend plain --user 1 --item-features items.csv", 1,
               {"trained without --item-features"});
  expect_error(train() + " --warm-start plain", 2, {"--warm-start"});
  run_json(train() + " --epochs 2 -o m");
  expect_error("train r.csv --warm-start m", 1, {"trained with features"});
  expect_error(train() + " -o items.csv", 2, {"would overwrite"});
  write("items.csv", table("item", 500, 599));
  expect_error(train(), 1, {"none of its ids"});
}

INSTANTIATE_TEST_SUITE_P(Families, WithFeatures, testing::Values("als", "bpmf"));

using RealFeatures = ProgramTest;

TEST_F(RealFeatures, HelpWhereTheyKnowSomethingAndDoNoHarmOtherwise) {
  REQUIRE_REAL_DATA();
  const std::string folder = real_data("ml-100k");
  shell("awk '$2 % 10' " + folder + "/u.data > old; awk '$2 % 10 == 0' " + folder +
        "/u.data > new");
  const std::string cold = "train old --valid new --model bpmf --epochs 30 --rank 16";
  EXPECT_LT(run_json(cold + " --item-features " + folder)["valid_rmse"].get<double>() + 0.02,
            run_json(cold)["valid_rmse"]);

  Random random(1);
  std::string noise = "id,number,kind,tags\n";
  for (int id = 1; id <= 1682; ++id) {
    noise += fmt::format("{},{},k{},t{}|t{}\n", id, random.uniform(), random.below(20),
                         random.below(500), random.below(500));
  }
  write("noise.csv", noise);
  EXPECT_LT(run_json(cold + " --item-features noise.csv")["valid_rmse"].get<double>(),
            run_json(cold)["valid_rmse"].get<double>() + 0.002);
  for (const std::string model : {"als", "bpmf --rank 16"}) {
    const std::string run =
        "train " + folder + "/u1.base --valid " + folder + "/u1.test --model " + model;
    EXPECT_NEAR(
        run_json(run + " --item-features noise.csv --user-features noise.csv")["valid_score"],
        run_json(run)["valid_score"], 0.002)
        << model;
  }
}

}  // namespace
}  // namespace tilemf::test
