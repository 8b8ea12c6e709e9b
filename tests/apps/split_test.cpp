#include <map>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

class Split : public ProgramTest {
 protected:
  using Lines = std::multiset<std::string>;

  static Lines lines_of(const std::string& text) {
    Lines lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.insert(line);
    return lines;
  }

  // Splits `ratings`, checks that each lands on exactly one side, and returns the test side.
  Lines held_out(const std::string& ratings, const std::string& flags) const {
    write("all.csv", ratings);
    run_json("split all.csv --train train.csv --test test.csv " + flags);
    EXPECT_TRUE(lines_of(shell("tail -qn +2 train.csv test.csv").out) == lines_of(ratings));
    return lines_of(shell("tail -n +2 test.csv").out);
  }
};

TEST_F(Split, HoldsOutExactlyTheShareAskedFor) {
  EXPECT_EQ(held_out(grid_csv(), "").size(), 1600);
  EXPECT_EQ(held_out(grid_csv(), "--fraction 0.333").size(), 5328);
  EXPECT_EQ(held_out(kTinyCsv, "--fraction 0.001").size(), 1);
  EXPECT_EQ(held_out(kTinyCsv, "--fraction 0.999").size(), 5);
}

TEST_F(Split, ByUserLeavesEveryUserATrainingRating) {
  std::map<std::string, int> counts;
  for (const std::string& line :
       held_out(grid_csv() + "one,0,3\ntwo,0,3\ntwo,1,4\n", "--by user --fraction 0.75")) {
    ++counts[line.substr(0, line.find(','))];
  }
  EXPECT_EQ(counts["one"], 0);
  EXPECT_EQ(counts["two"], 1);
  for (int user = 0; user < 200; ++user) EXPECT_EQ(counts[std::to_string(user)], 60);
}

TEST_F(Split, ByTimeCutsAtOneMomentForAllUsers) {
  EXPECT_EQ(held_out("a,p,1,1\na,q,2,2\na,r,3,3\na,s,4,4\nb,p,1,11\nb,q,2,12\nb,r,3,13\nb,s,4,14\n",
                     "--by time --fraction 0.25"),
            Lines({"b,r,3,13", "b,s,4,14"}));
  EXPECT_EQ(held_out("a,p,1,-5\na,q,2,7\nb,p,3,9000000000\nb,q,4,9000000000\n",
                     "--by time --fraction 0.25"),
            Lines({"b,p,3,9000000000", "b,q,4,9000000000"}));
}

TEST_F(Split, ByTimeLeavesAnEarlierPurchaseOfAPairInTraining) {
  write("shop.csv",
        "user,item,time\nann,tea,2024-01-01\nann,jam,2024-01-02\nbob,tea,2024-01-03\n"
        "bob,oat,2024-01-04\nann,tea,2024-06-01\n");
  for (const std::string way :
       {"--by time --fraction 0.25", "--at 2024-02-01", "--at 1717200000"}) {
    run_json("split shop.csv --train train.csv --test test.csv " + way);
    EXPECT_EQ(read("test.csv"), "userId,movieId,timestamp\nann,tea,1717200000\n") << way;
    EXPECT_EQ(lines_of(read("train.csv")),
              Lines({"userId,movieId,timestamp", "ann,tea,1704067200", "ann,jam,1704153600",
                     "bob,tea,1704240000", "bob,oat,1704326400"}))
        << way;
  }
}

TEST_F(Split, FractionsOfATimeDecideWhatIsLatest) {
  for (const auto& [later, earlier] :
       {std::pair{"2024-02-16 10:00:00.900", "2024-02-16 10:00:00.100"},
        {"45338.9", "45338.1"},
        {"-0.1", "-0.9"},
        {"1708077600.000000002", "1708077600.000000001"}}) {
    write("again.csv", fmt::format("user,item,rating,time\na,x,5,{}\na,x,1,{}\n", later, earlier));
    EXPECT_EQ(run_json("info again.csv")["mean"], 5) << later;
    EXPECT_EQ(run_json("train again.csv")["mean"], 5) << later;
    write("two.csv", fmt::format("user,item,time\na,x,{}\na,y,{}\n", later, earlier));
    for (int seed = 1; seed <= 4; ++seed) {
      run_json(fmt::format("split two.csv --by last --seed {} --train a --test b.csv", seed));
      EXPECT_THAT(read("b.csv"), testing::HasSubstr("a,x,")) << later;
    }
  }
  EXPECT_EQ(held_out("a,x,1,-0.25\na,y,1,0.1\na,z,1,1708077600.123456789\n", "--at 0.100000001"),
            Lines({"a,z,1,1708077600.123456789"}));
}

TEST_F(Split, WithoutTimesTheLastLinesAreTheLatest) {
  write("lists.txt", "ann 9 3 7 3\nbob 2 8\nann 5\n");
  run_json("convert lists.txt --layout lists -o lists.store");
  run_json("split lists.store --by last --count 2 --train train.csv --test test.csv");
  EXPECT_EQ(read("train.csv"), "userId,movieId\nann,9\nann,3\nann,7\nbob,2\n");
  EXPECT_EQ(read("test.csv"), "userId,movieId\nann,3\nann,5\nbob,8\n");
  expect_error(
      "split " + source_path("tests/fixtures/v1-floats.store") + " --by last --train a --test b", 1,
      {"no times"});
}

TEST_F(Split, WarnsOfAnOldStoreWhoseRepeatsWereMerged) {
  const std::string old = source_path("tests/fixtures/v2-clicks.store");
  for (const std::string& command : {"split " + old + " --by time --train a --test b",
                                     "train " + old + " --holdout 0.2 --by time --epochs 1"}) {
    EXPECT_THAT(run(command).err, testing::HasSubstr("convert the log again"));
  }
  EXPECT_EQ(run("split " + old + " --train a --test b -q").err, "");
}

TEST_F(Split, AHoldoutIsTheSplitOfTheSameFlags) {
  run_json("synth --users 300 --items 200 --ratings 9000 -o once.csv");
  write("all.csv", read("once.csv") + shell("sed -n '2~7s/$/0/p' once.csv").out);
  for (const std::string model : {"biased", "als --reg 0.05"}) {
    for (const std::string by : {"random", "user", "time", "last"}) {
      const std::string amount = by == "last" ? " 2" : " 0.2";
      run_json("split all.csv --train a --test b --by " + by +
               (by == "last" ? " --count" : " --fraction") + amount);
      const std::string flags = " --epochs 2 --rank 4 --model " + model;
      EXPECT_EQ(run_json("train all.csv --by " + by + " --holdout" + amount + flags)["valid_score"],
                run_json("train a --valid b" + flags)["valid_score"])
          << model << ' ' << by;
    }
  }
  EXPECT_EQ(run_json("tune all.csv --by time --trials 1")["best"]["valid_score"],
            run_json("train all.csv --by time --holdout 0.1")["valid_score"]);
  EXPECT_EQ(run_json("train all.csv --by last --holdout 0.001")["valid_score"],
            run_json("train all.csv --by last --holdout 1")["valid_score"]);
  expect_error("train all.csv --by time", 2, {"--by", "--holdout"});
  expect_error("train all.csv --by time --folds 3", 2, {"--by", "--folds"});
  expect_error("train all.csv --by last --holdout 1.5", 2, {"--holdout 1.5"});
}

TEST_F(Split, FollowsTheSeedAndNotTheThreads) {
  run_json("synth --users 3000 --items 500 --ratings 120000 -o all.csv");
  for (const std::string way : {"random", "user"}) {
    const auto test_side = [&](const std::string& flags) {
      run_json("split all.csv --train train.store --test test.csv --by " + way + flags);
      return read("test.csv");
    };
    const std::string first = test_side(" --threads 1");
    EXPECT_TRUE(test_side(" --threads 5") == first) << way;
    EXPECT_FALSE(test_side(" --seed 2") == first) << way;
  }
}

TEST_F(Split, KeepsARepeatedPairOnOneSide) {
  write("twice.csv", grid_csv() + grid_csv());
  run_json("split twice.csv --train train.csv --test test.csv --fraction 0.5");
  EXPECT_EQ(
      shell("tail -qn +2 train.csv test.csv | cut -d, -f1,2 | sort | uniq -c | grep -v ' 2 '").out,
      "");
  for (const std::string side : {"train", "test"}) {
    EXPECT_EQ(run_json("info " + side + ".csv")["ratings"], 8000);
    EXPECT_EQ(run_json("info " + side + ".csv")["duplicates"], 8000);
  }
}

TEST_F(Split, WritesIdsAndValuesAsTyped) {
  EXPECT_EQ(held_out("u,007,-10\nu,\"x, \"\"the\"\"\",0.1\n\"#v\",7.0,3.25\n\xC3\xA9,NA,10\n",
                     "--fraction 0.5")
                .size(),
            2);
}

TEST_F(Split, KeepsAByteOrderMarkThatIsPartOfAnId) {
  write("marked.csv", "u,x,1\n\"\uFEFFu\",x,2\n");
  run_json("split marked.csv --train train.csv --test test.csv");
  shell("tail -qn +2 train.csv test.csv | sort -t, -k3 > both.csv");
  EXPECT_EQ(run_json("info both.csv")["users"], 2);
}

TEST_F(Split, WarnsOfAStoreThatIsNamedLikeText) {
  write("t.csv", kTinyCsv);
  for (const char* command :
       {"split t.csv --train a.store --test b.csv.gz", "split t.csv --train a.TSV --test b.csv",
        "convert t.csv -o a.csv", "synth --users 50 --items 50 --ratings 1000 -o a.txt"}) {
    EXPECT_THAT(run(command).err, testing::HasSubstr("is a binary store")) << command;
  }
  EXPECT_EQ(run("split t.csv --train a.store --test b.csv -q").err, "");
}

TEST_F(Split, RefusesWhatCannotWork) {
  write("t.csv", kTinyCsv);
  write("at_once.csv", "a,x,5,7\na,y,3,7\n");
  const std::string outputs = " --train a.csv --test b.csv";
  expect_error("split t.csv --fraction 1" + outputs, 2, {"--fraction 1"});
  expect_error("split t.csv --train a.csv --test ./a.csv", 2, {"--train", "--test"});
  expect_error("split t.csv --train t.csv --test b.csv", 2, {"DATA", "--train"});
  expect_error("split t.csv --by time" + outputs, 1, {"t.csv", "no times"});
  expect_error("split at_once.csv --by time" + outputs, 1, {"no test ratings"});
  expect_error("split t.csv --at 5" + outputs, 1, {"t.csv", "no times"});
  expect_error("split at_once.csv --at 2024-01-01" + outputs, 1,
               {"no test ratings", "from 7 to 7"});
  expect_error("split at_once.csv --at 7" + outputs, 1, {"no training ratings"});
  expect_error("split at_once.csv --at soon" + outputs, 2, {"--at soon", "2024-01-31"});
  expect_error("split at_once.csv --at 7 --fraction 0.5" + outputs, 2, {"--at", "--fraction"});
  expect_error("split at_once.csv --at 7 --by random" + outputs, 2, {"--at", "--by"});
  expect_error("split t.csv --by user" + outputs, 1, {"no test ratings", "fraction"});
  EXPECT_THAT(listing(), testing::ElementsAre("at_once.csv", "t.csv"));
}

}  // namespace
}  // namespace tilemf::test
