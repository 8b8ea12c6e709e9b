#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;

class Input : public ProgramTest {
 protected:
  Json info(const std::string& text, const std::string& flags = "") const {
    write("in.csv", text);
    return run_json("info in.csv " + flags);
  }

  // Starts to train on g.store, and runs `meanwhile` once the first epoch is over. The log goes
  // through a pipe that is not drained until then, so the run cannot end first.
  Outcome train_while(const std::string& meanwhile) const {
    return shell(
        "mkfifo log; tilemf train g.store --rank 2 --epochs 2500 --precision float32 "
        "-o during.model 2>log & "
        "{ while read -r word rest && [ \"$word\" != epoch ]; do :; done; " +
        meanwhile + "; grep -v ^epoch >&2; } <log; rm log; wait $!");
  }

  void make_stores() const {
    write("g.csv", grid_csv());
    run_json("convert g.csv -o g.store");
    run_json("synth --users 900 --items 700 --ratings 40000 -o other.store");
  }
};

TEST_F(Input, EveryFormOfATableGivesTheSameStore) {
  write("t.csv", kTinyCsv);
  const Json clean = run_json("convert t.csv -o clean.store");
  EXPECT_EQ(clean["ratings"], 6);
  EXPECT_EQ(clean["users"], 3);
  EXPECT_EQ(clean["items"], 3);
  EXPECT_EQ(clean["mean"], 3);
  for (const std::string form :
       {"echo userId,movieId,rating; cat", "sed 's/$/\\r/'", "tr '\\n' '\\r'", "cat; echo",
        "head -c -1", "tr , '\\t'", "sed s/,/::/g", "tr , ';'", "tr , '|'", "sed 's/,/   /g'",
        "sed 's/[^,]*/\"&\"/g'", "sort -srt, -k1,1", "gzip", "iconv -f UTF-8 -t UTF-16"}) {
    const Outcome outcome = shell("{ " + form + "; } <t.csv | tilemf convert - -o form.store");
    EXPECT_EQ(outcome.exit_code, 0) << form << outcome.err;
    EXPECT_TRUE(read("form.store") == read("clean.store")) << form;
  }
}

TEST_F(Input, TheSummarySaysWhatWasRead) {
  write("t.csv", std::string("userId,movieId,rating\nc,z,0\n") + kTinyCsv);
  const std::string source = "Read t.csv: comma-separated (userId, movieId, rating)\n";
  const std::string contents =
      "6 ratings from 1 to 5 (mean 3), 3 users, 3 items, 1 duplicate dropped\n";
  EXPECT_THAT(run("train t.csv").err, testing::StartsWith(source + "  " + contents));
  const Outcome info = run("info t.csv");
  EXPECT_EQ(info.err, source);
  EXPECT_THAT(info.out, testing::HasSubstr(contents));
}

TEST_F(Input, IdsAreNeitherPositionsNorNumbers) {
  for (const char* text : {"0,0,5\n0,1,3\n1,0,4\n1,2,2\n2,1,1\n2,2,3\n",
                           "1,1,5\n1,2,3\n2,1,4\n2,3,2\n3,2,1\n3,3,3\n"}) {
    const Json found = info(text);
    EXPECT_EQ(found["users"], 3);
    EXPECT_EQ(found["items"], 3);
  }
  EXPECT_EQ(info("u,007,5\nu,7,1\nu,7.0,3\nu,NA,2\n")["items"], 4);
}

TEST_F(Input, ValuesAreKeptAsTheyAre) {
  EXPECT_EQ(info(R"("a","x, the","4.5")")["mean"], 4.5);
  EXPECT_EQ(info("a;x;4,5")["mean"], 4.5);
  EXPECT_EQ(info("a,x,0\nb,x,0\nb,y,3\n")["mean"], 1);
  const Json scale = info("a,x,-10\na,y,0.5\nb,x,10\n");
  EXPECT_EQ(scale["min"], -10);
  EXPECT_EQ(scale["max"], 10);
  EXPECT_DOUBLE_EQ(scale["mean"], 0.5 / 3);
}

TEST_F(Input, TheLatestOfARepeatedPairWins) {
  for (const auto& [text, value] :
       {std::pair{"a,x,5,200\na,x,2,100\n", 5}, {"a,x,5\na,x,2\n", 2}}) {
    const Json found = info(text);
    EXPECT_EQ(found["ratings"], 1);
    EXPECT_EQ(found["mean"], value);
    EXPECT_EQ(found["duplicates"], 1);
  }
}

TEST_F(Input, TheLatestWinsHoweverTheTimesAreNamedOrWritten) {
  for (const char* text :
       {"user_id,item_id,rating,event_time\nu,a,1,2024-06-01\nu,a,5,2020-01-01\n",
        "u,a,1,01/02/2024\nu,a,5,31/01/2024\n"}) {
    EXPECT_EQ(info(text)["mean"], 1) << text;
  }
}

TEST_F(Input, APipedZipIsCopiedUnderTmpdir) {
  write("t.csv", kTinyCsv);
  ASSERT_EQ(shell("mkdir scratch; python3 -m zipfile -c t.zip t.csv").exit_code, 0);
  EXPECT_EQ(shell("cat t.zip | TMPDIR=scratch tilemf info - && rmdir scratch").exit_code, 0);
  const Outcome gone = shell("cat t.zip | TMPDIR=scratch tilemf info -");
  EXPECT_EQ(gone.exit_code, 1);
  EXPECT_THAT(gone.err, HasSubstr("temporary copy in scratch"));
}

TEST_F(Input, ABadValueStopsTheRunUnlessSkipped) {
  for (const std::string value : {"two", "", "nan"}) {
    EXPECT_EQ(
        info("a,x,5\na,y,3\nb,x,4\nb,z," + value + "\nc,y,1\n", "--skip-bad-lines")["ratings"], 4);
    expect_error("train in.csv -o m", 1,
                 {"in.csv: line 4", "the rating", value, "--skip-bad-lines"});
    EXPECT_THAT(run("info in.csv --skip-bad-lines --quiet").err, HasSubstr("skipped 1 bad line"));
  }
  EXPECT_EQ(listing(), std::vector<std::string>{"in.csv"});
}

TEST_F(Input, FlagsOverrideTheFile) {
  EXPECT_EQ(
      info("4~caf\xe9~a\n2~x~a\n", "--columns 3,2,1 --delimiter '~' --encoding latin1")["mean"], 3);
  expect_error("info in.csv --columns 1", 2, {"--columns"});
  expect_error("info in.csv --encoding klingon", 2, {"--encoding"});
}

TEST_F(Input, LikelyMistakesGetAWarningEvenWhenQuiet) {
  write("t.csv", kTinyCsv);
  write("valid.csv", "a,x,5\na,z,1\n");
  write("swapped.csv", "a,x,964982703,4\nb,x,964982704,3\n");
  EXPECT_THAT(run("info swapped.csv --quiet").err, HasSubstr("look like ids or times"));
  EXPECT_THAT(run("train t.csv --valid valid.csv --quiet").err,
              HasSubstr("1 of 2 validation pairs also occur in training"));
  EXPECT_EQ(run("train t.csv --quiet").err, "");
  run_json("convert t.csv -o t.store");
  EXPECT_THAT(run("train t.store --columns 2,1,3 --quiet").err, HasSubstr("applies to text only"));
}

TEST_F(Input, EndlessJunkIsRefused) {
  for (const auto& [junk, cause] : {std::pair{"cat /dev/zero", "binary data"},
                                    {"tr '\\0' a </dev/zero", "limited to 1048576"},
                                    {"yes 1,1,5 | gzip", "decompression bomb"}}) {
    const Outcome outcome = shell(std::string(junk) + " | tilemf info -");
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(Input, DamagedFilesAreRefusedByName) {
  make_stores();
  run_json("train g.store --epochs 1 -o g.model");
  for (const std::string kind : {"store", "model"}) {
    std::string bytes = read("g." + kind);
    write("cut", bytes.substr(0, bytes.size() / 2));
    bytes[bytes.size() / 2] ^= 1;
    write("altered", bytes);
    for (const std::string name : {"cut", "altered"}) {
      const std::string use = kind == "store" ? "train " + name : "eval " + name + " g.csv";
      expect_error(use, 1, {name + " is a damaged " + kind});
      expect_error("info " + name, 1, {name + " is a damaged " + kind});
    }
  }
  expect_error("eval g.store g.model", 1, {"g.store is not a tilemf model"});
  expect_error("train g.model", 1, {"g.model: this is a tilemf model"});
}

TEST_F(Input, ReplacingAStoreDuringARunIsHarmless) {
  make_stores();
  run_json("train g.store --rank 2 --epochs 2500 --precision float32 -o calm.model");
  const Outcome outcome = train_while("tilemf convert other.store -o g.store; rm g.store");
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_TRUE(read("during.model") == read("calm.model"));
}

TEST_F(Input, ChangingAStoreInPlaceDuringARunGivesAMessage) {
  for (const char* change : {"truncate -s 0 g.store", "truncate -s -5000 g.store",
                             "truncate -s -1 g.store", "cp other.store g.store"}) {
#ifdef __SANITIZE_ADDRESS__
    // Other contents give wild indices, at which the sanitizer stops before the program can tell.
    if (std::string_view(change).starts_with("cp")) continue;
#endif
    make_stores();
    const Outcome outcome = train_while(change);
    EXPECT_EQ(outcome.exit_code, 1) << change;
    EXPECT_THAT(outcome.err, testing::StartsWith("error: g.store was cut, overwritten")) << change;
    EXPECT_THAT(listing(), testing::ElementsAre("g.csv", "g.store", "other.store")) << change;
  }
}

TEST_F(Input, CuttingAFileThatResultsComeFromGivesAMessage) {
  run_json("synth --users 900 --items 700 --ratings 200000 -o whole.store");
  run_json("train whole.store --epochs 1 -o whole.model");
  for (const auto& [command, file] :
       {std::pair<std::string, std::string>{"recommend m.model --all --top 300 >rows", "m.model"},
        {"predict m.model s.store >rows", "s.store"},
        {"convert s.store -o rows", "s.store"}}) {
    // The pipe is not drained until the cut is made, so the command cannot end first.
    const Outcome outcome =
        shell("cp whole.store s.store; cp whole.model m.model; rm -f rows; mkfifo rows; tilemf " +
              command + " --quiet & { head -c 100000; truncate -s 100 " + file +
              "; cat; } <rows >/dev/null; wait $!");
    EXPECT_EQ(outcome.exit_code, 1) << command;
    EXPECT_THAT(outcome.err, testing::StartsWith("error: " + file + " was cut")) << command;
    EXPECT_THAT(listing(),
                testing::ElementsAre("m.model", "rows", "s.store", "whole.model", "whole.store"));
  }
}

}  // namespace
}  // namespace tilemf::test
