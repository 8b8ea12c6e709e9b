#include <array>
#include <filesystem>

#include <gmock/gmock.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

class Outputs : public ProgramTest {
 protected:
  Outputs() { write("t.csv", kTinyCsv); }

  // Signals a command once it has written a megabyte of its temporary file, and far from all.
  Outcome signal_while_saving(const std::string& signal) const {
    return shell(
        "tilemf synth --shape ml-32m -o old.csv & "
        "while kill -0 $! && [ -z \"$(find . -name '.tilemf-*' -size +1024k)\" ]; do :; done; "
        "kill -" +
        signal + " $!; wait $!");
  }
};

TEST_F(Outputs, AnUnwritableOneIsFoundBeforeTheInputIsRead) {
  fs::create_directory(path("folder"));
  fs::create_symlink("loop", path("loop"));
  for (const std::string command : {"train absent.csv", "convert absent.csv", "synth"}) {
    for (const std::string& output : std::vector<std::string>{
             "missing/m", "folder", "new/", "t.csv/m", "loop", "/proc/m", std::string(300, 'n')}) {
      expect_error(std::string(command).append(" -o ").append(output), 1, {"cannot write", output});
    }
  }
  EXPECT_THAT(listing(), ElementsAre("folder", "loop", "t.csv"));
}

TEST_F(Outputs, AReadOnlyFileIsKept) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write any file";
  fs::permissions(write("m", "old"), fs::perms::owner_read);
  expect_error("train t.csv -o m", 1, {"cannot write m"});
  EXPECT_EQ(read("m"), "old");
}

TEST_F(Outputs, AnotherUsersFileInAStickyFolderIsRefusedFirst) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can act as two users";
  shell("cp \"$(command -v tilemf)\" .; echo old >m; chmod 666 m; chmod 644 t.csv; chmod 1777 .");
  const std::string as_user = "setpriv --reuid 1234 --regid 1234 --clear-groups ./tilemf train ";
  const Outcome refused = shell(as_user + "absent.csv -o m");
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, HasSubstr("cannot write m: it is another user's file in a sticky"));
  EXPECT_EQ(read("m"), "old\n");

  EXPECT_EQ(shell("chown 1234 m; " + as_user + "t.csv -o m").exit_code, 0);
  EXPECT_EQ(shell("chown 0 m; chown 1234 .; " + as_user + "t.csv -o m").exit_code, 0);
  EXPECT_EQ(shell("chown 4321 m; tilemf train t.csv -o m").exit_code, 0);
}

TEST_F(Outputs, TheOwnerAndGroupStay) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a file away";
  shell("echo old >m; chown 1234:4321 m; chmod 660 m; tilemf train t.csv -o m");
  EXPECT_NE(read("m"), "old\n");
  EXPECT_EQ(shell("stat -c '%u %g %a' m").out, "1234 4321 660\n");
  // Another member of the group can keep only that.
  shell(
      "cp \"$(command -v tilemf)\" .; chmod 644 t.csv; chmod 777 .;"
      "setpriv --reuid 77 --regid 77 --groups 4321 ./tilemf train t.csv -o m");
  EXPECT_EQ(shell("stat -c '%u %g %a' m").out, "77 4321 660\n");
}

TEST_F(Outputs, TheAccessListStays) {
  // Version 2, then a tag, permissions and id for each of: owner, user 1234, group, mask, others.
  using List = std::array<uint32_t, 11>;
  const List list{2, 0x60001, ~0U, 0x40002, 1234, 0x4, ~0U, 0x40010, ~0U, 0x20, ~0U};
  const char* const name = "system.posix_acl_access";
  const std::string file = write("m", "old");
  if (setxattr(file.c_str(), name, &list, sizeof list, 0) != 0) {
    GTEST_SKIP() << "this file system has no access lists";
  }
  run_json("train t.csv -o m");
  List kept{};
  getxattr(file.c_str(), name, &kept, sizeof kept);
  EXPECT_EQ(kept, list);
}

TEST_F(Outputs, AnInputIsNotOverwrittenUnderAnyName) {
  ASSERT_EQ(shell("ln -s t.csv soft && ln t.csv hard && mkdir d && cp t.csv d/u.data && "
                  "cp t.csv d/v.csv")
                .exit_code,
            0);
  for (const char* arguments :
       {"train t.csv -o t.csv", "convert t.csv -o d/../t.csv", "train t.csv -o soft",
        "train soft -o t.csv", "train t.csv -o hard", "convert - -o t.csv <t.csv",
        "convert d -o d/u.data", "train t.csv --valid d/v.csv -o d/v.csv"}) {
    expect_error(arguments, 2, {"would overwrite"});
  }
  EXPECT_EQ(read("t.csv"), kTinyCsv);
  EXPECT_EQ(run("convert d -o d/v.csv").exit_code, 0);
}

TEST_F(Outputs, TwoAreNotOneFile) {
  fs::create_symlink("a.csv", path("link.csv"));
  expect_error("split t.csv --train a.csv --test ./link.csv", 2, {"would overwrite --train"});
}

TEST_F(Outputs, AFolderIsCheckedByItsMembers) {
  run_json("train t.csv -o model.json");
  expect_error("export model.json -o .", 2, {"would overwrite MODEL"});
  expect_error("export absent -o t.csv/new", 1, {"cannot write t.csv/new"});
  run_json("export model.json -o new/folder/");
}

TEST_F(Outputs, ResultsAndAFileDoNotShareStandardOutput) {
  expect_error("convert t.csv -o -", 2, {"standard output"});
  expect_error("convert t.csv -o /dev/stdout", 2, {"standard output"});
  EXPECT_EQ(run("convert t.csv -o /dev/null >/dev/null").exit_code, 0);
}

TEST_F(Outputs, LinksFifosAndPermissionsSurvive) {
  run_json("train t.csv -o plain");
  fs::create_directory(path("d"));
  fs::create_symlink("target", path("d/link"));
  run_json("train t.csv --rank 1 -o d/link");
  const auto shared = fs::perms::owner_all | fs::perms::group_write;
  fs::permissions(path("d/target"), shared);
  run_json("train t.csv -o d/link");
  EXPECT_TRUE(fs::is_symlink(path("d/link")));
  EXPECT_TRUE(read("d/target") == read("plain"));
  EXPECT_EQ(fs::status(path("d/target")).permissions(), shared);

  shell("mkfifo fifo; timeout 60 cat fifo >copy & tilemf train t.csv -o fifo; wait");
  EXPECT_TRUE(fs::is_fifo(path("fifo")));
  EXPECT_TRUE(read("copy") == read("plain"));
}

TEST_F(Outputs, AFailedWriteKeepsTheOldFile) {
  write("g.csv", grid_csv());
  write("old", "old");
  for (const std::string command : {"train", "convert"}) {
    const Outcome outcome = shell("ulimit -f 16; tilemf " + command + " g.csv -q -o old");
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write old: File too large"));
    EXPECT_EQ(read("old"), "old");
    EXPECT_THAT(listing(), ElementsAre("g.csv", "old", "t.csv"));
  }
  expect_error("train t.csv -o /dev/full", 1, {"/dev/full", "No space"});
  expect_error("info t.csv >/dev/full", 1, {"standard output", "No space"});
}

TEST_F(Outputs, ASignalWhileSavingKeepsTheOldFile) {
  write("old.csv", "old");
  for (const auto& [signal, code] : {std::pair{"INT", 130}, {"TERM", 143}}) {
    EXPECT_EQ(signal_while_saving(signal).exit_code, code);
    EXPECT_THAT(listing(), ElementsAre("old.csv", "t.csv"));
  }
  EXPECT_EQ(signal_while_saving("KILL").exit_code, 137);
  EXPECT_EQ(read("old.csv"), "old");
}

TEST_F(Outputs, ASignalEndsACommandThatWaitsForInput) {
  EXPECT_EQ(shell("mkfifo in; tilemf info in & exec 3>in; kill -INT $!; wait $!").exit_code, 130);
}

// As Ctrl-C does, this signals the shell too, which goes on unless the program died of the signal.
TEST_F(Outputs, AnInterruptEndsTheShellsLoop) {
  const Outcome outcome = shell(
      "mkfifo in; { exec 3>in; kill -INT -$(cat group); while echo; do sleep 0.1; done >&3; } &"
      "setsid -w env --default-signal=INT bash -c 'echo $$ >group; for data in in t.csv; do tilemf "
      "train $data -o m; done; :'");
  EXPECT_EQ(outcome.exit_code, 130);
  EXPECT_THAT(listing(), ElementsAre("group", "in", "t.csv"));
}

TEST_F(Outputs, AClosedPipeEndsQuietly) {
  // The reader has gone before the ratings arrive. The caller's ignoring the signal changes
  // nothing.
  const Outcome outcome =
      shell("trap '' PIPE; mkfifo in out; tilemf info in -q >out & : <out; cat t.csv >in; wait $!");
  EXPECT_EQ(outcome.exit_code, 141);
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace tilemf::test
