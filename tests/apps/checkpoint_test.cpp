#include <cmath>
#include <cstring>

#include <gmock/gmock.h>

#include "tests/support/forge.h"
#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Checkpoint : public ProgramTest {
 protected:
  Checkpoint() { write("g.csv", grid_csv()); }

  // Signals `train g.csv` once it has logged its fifth epoch. The rest of the log is the result.
  Outcome signal_training(const std::string& signal, const std::string& flags) const {
    return shell("mkfifo log; tilemf train g.csv " + flags +
                 " 2>log & exec 3<log; rm log; grep -qE 'epoch +5/' <&3; kill -" + signal +
                 " $!; cat <&3; wait $!");
  }

  bool same_files(const std::string& a, const std::string& b) const {
    return !read(a).empty() && read(a) == read(b);
  }
};

TEST_F(Checkpoint, ASignalLeavesOneFromWhichTheRunGoesOnExactly) {
  synth_for_threads("g.csv");
  for (const auto& [signal, code, flags] : {std::tuple{"INT", 130, " --rank 5 --lr-decay none"},
                                            {"TERM", 143, " --rank 5 --model bpmf"}}) {
    const Outcome stopped =
        signal_training(signal, std::string(flags) + " --epochs 1000000 --checkpoint c -o never");
    EXPECT_EQ(stopped.exit_code, code);
    EXPECT_THAT(listing(), ElementsAre("c", "g.csv"));
    const size_t done = run_json("info c")["history"].size();
    EXPECT_GE(done, 5);
    EXPECT_THAT(stopped.out, HasSubstr("Stopped after epoch " + std::to_string(done) + ":"));

    const std::string train = "train g.csv --epochs " + std::to_string(done + 12) + flags;
    run_json(train + " --threads 1 -o whole");
    run_json(train + " --resume c --checkpoint c --threads 3 -o resumed");
    EXPECT_TRUE(same_files("whole", "resumed")) << flags;
    shell("rm c whole resumed");
  }
}

TEST_F(Checkpoint, IsWrittenThoughTheLogsReaderHasGone) {
  for (const auto& [interrupt, code] : {std::pair{"", 141}, {"kill -INT $!;", 130}}) {
    // The program is held still while the last of its log is read, and the pipe closed.
    const Outcome outcome = shell(
        "mkfifo log; tilemf train g.csv --epochs 1000000 --checkpoint c 2>log & exec 3<log; rm log;"
        "head -c 5000 <&3 >seen; kill -STOP $!;"
        "dd iflag=nonblock <&3 | cat seen - | grep -oE '[0-9]+/' | tail -n 1; rm seen; exec 3<&-;" +
        std::string(interrupt) + "kill -CONT $!; wait $!");
    EXPECT_EQ(outcome.exit_code, code);
    EXPECT_GE(run_json("info c")["history"].size(), std::stoul(outcome.out));
    EXPECT_THAT(listing(), ElementsAre("c", "g.csv"));
  }
}

TEST_F(Checkpoint, WithoutOneASignalLeavesNothing) {
  EXPECT_EQ(signal_training("TERM", "--epochs 1000000 -o never").exit_code, 143);
  EXPECT_THAT(listing(), ElementsAre("g.csv"));
}

TEST_F(Checkpoint, SurvivesAKillAndSuppliesTheFlagsThatAreLeftOut) {
  const std::string flags =
      "--model pmf --link logistic --rank 5 --epochs 300 --seed 9 --sigma 0.2";
  signal_training("KILL", flags + " --holdout 0.1 --checkpoint c");
  run_json("train g.csv --holdout 0.1 -o whole " + flags);
  run_json("convert g.csv -o g.store");
  const Json result = run_json("train g.store --holdout 0.1 --resume c -o resumed");
  EXPECT_TRUE(same_files("whole", "resumed"));
  EXPECT_EQ(result["history"].size(), 300);
  EXPECT_GT(result["history"][0]["seconds"], 0);
}

TEST_F(Checkpoint, OfAFinishedRunGivesItsModel) {
  write("t.csv", kTinyCsv);
  run_json("train t.csv --rank 4 -o old");
  for (const std::string flags : {"--model bpmf --rank 4 --epochs 3",
                                  "--warm-start old --holdout 0.5 --patience 1 --isa scalar"}) {
    run_json("train g.csv --checkpoint c -o whole " + flags);
    run_json("train g.csv --resume c -o resumed " + flags);
    EXPECT_TRUE(same_files("whole", "resumed")) << flags;
  }
  expect_error("train g.csv --resume c --holdout 0.5", 1, {"cannot resume c", "--warm-start"});
  EXPECT_EQ(run_json("train g.csv --resume c --warm-start old --holdout 0.5")["isa"], "scalar");
}

TEST_F(Checkpoint, OtherSettingsAreRefused) {
  run_json("train g.csv --rank 4 --epochs 3 --holdout 0.1 --checkpoint c");
  for (const std::string flag :
       {"--model mf", "--rank 5", "--epochs 4", "--lr 0.123", "--reg 0.123", "--bias-lr 0.123",
        "--bias-reg 0.123", "--lr-decay none", "--init uniform", "--init-scale 0.123", "--seed 2",
        "--scheduler hogwild", "--patience 2"}) {
    expect_error("train g.csv --holdout 0.1 --resume c -o m " + flag, 1,
                 {"cannot resume c", "another " + flag.substr(0, flag.find(' '))});
  }
  run_json("train g.csv --rank 4 --epochs 3 --lr-decay none --checkpoint c");
  expect_error("train g.csv --resume c --epochs 2", 1, {"it has run 3"});
  EXPECT_THAT(listing(), ElementsAre("c", "g.csv"));
}

TEST_F(Checkpoint, OtherDataIsRefused) {
  write("t.csv", kTinyCsv);
  // The same ids, counts, mean and range.
  write("swapped.csv", "a,x,3\na,y,5\nb,x,4\nb,z,2\nc,y,1\nc,z,3\n");
  write("renamed.csv", "a,x,5\na,y,3\nb,x,4\nb,z,2\nd,y,1\nd,z,3\n");
  run_json("train t.csv --checkpoint c");
  for (const std::string data : {"g.csv", "swapped.csv", "renamed.csv", "t.csv --holdout 0.2"}) {
    expect_error("train --resume c " + data, 1, {"cannot resume c", "other training ratings"});
  }
  expect_error("train t.csv --resume c --valid g.csv", 1, {"other validation ratings"});
}

TEST_F(Checkpoint, ADamagedOrForeignFileIsRefusedByName) {
  run_json("train g.csv --rank 4 --epochs 2 --checkpoint c -o m");
  const std::string whole = read("c");
  const auto expect_refusal = [&](const std::string& bytes, const std::string& cause) {
    write("bad", bytes);
    expect_error("train g.csv --resume bad", 1, {"bad", cause});
  };
  expect_refusal(whole.substr(0, whole.size() / 2), "cut short");
  expect_refusal(std::string(whole).replace(whole.size() / 2, 3, "abc"), "checksum");
  expect_refusal(read("m"), "not a tilemf checkpoint but a model");
  expect_error("eval c g.csv", 1, {"not a tilemf model but a checkpoint"});

  const Forgery original = Forgery::of(whole).value();
  for (const char* name :
       {"settings", "patience", "inputs", "history", "seconds", "user.vectors"}) {
    Forgery forged = original;
    forged.section(name).clear();
    expect_refusal(forged.file(), std::string("section ") + name);
  }
  Forgery forged = original;
  const float nan = std::nanf("");
  std::memcpy(forged.section("user.vectors").data(), &nan, sizeof nan);
  expect_refusal(forged.file(), "impossible values");
}

TEST_F(Checkpoint, OneWhoseRankIsNotItsWarmStartsIsRefused) {
  run_json("train g.csv --rank 40 --epochs 1 -o old");
  run_json("train g.csv --warm-start old --epochs 1 --checkpoint c");
  Forgery forged = Forgery::of(read("c")).value();
  Json settings = Json::parse(forged.section("settings"));
  settings["rank"] = 1;
  forged.section("settings") = settings.dump();
  write("c", forged.file());
  expect_error("train g.csv --warm-start old --resume c", 1, {"c is a damaged checkpoint"});
}

TEST_F(Checkpoint, TheLastGoodOneOutlivesAFailedWriteAndDivergence) {
  run_json("train g.csv --epochs 2 --checkpoint c");
  const std::string before = read("c");
  const Outcome limited = shell("ulimit -f 16; tilemf train g.csv --checkpoint c");
  EXPECT_EQ(limited.exit_code, 1);
  EXPECT_THAT(limited.err, HasSubstr("cannot write c: File too large"));
  expect_error("train g.csv --lr 50 --checkpoint c", 1, {"diverged"});
  EXPECT_TRUE(read("c") == before);
  EXPECT_THAT(listing(), ElementsAre("c", "g.csv"));
}

TEST_F(Checkpoint, ItsPathIsCheckedFirst) {
  expect_error("train absent --checkpoint missing/c", 1, {"cannot write missing/c"});
  for (const std::string flags : {"--checkpoint g.csv", "--checkpoint m -o m", "--resume m -o m",
                                  "--checkpoint m --warm-start m"}) {
    expect_error("train g.csv " + flags, 2, {"would overwrite"});
  }
  expect_error("train g.csv --resume absent", 1, {"absent"});
}

}  // namespace
}  // namespace tilemf::test
