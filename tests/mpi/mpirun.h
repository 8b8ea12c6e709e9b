#pragma once

#include <string>

#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {

// Open MPI's launcher, for any user and any number of cores, and kept to this machine. A job that
// hangs ends with exit code 124.
inline const std::string kMpirun =
    "timeout 120 mpirun --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated "
    "--mca pml ob1 --mca oob_tcp_if_include lo --mca btl_tcp_if_include lo "
    "--mca odls_base_sigkill_timeout 0 --mca mpi_yield_when_idle 1 ";

// A test of the real program under a real mpirun.
class MpiTest : public ProgramTest {
 protected:
  // MPI does not free all that it allocates.
  MpiTest() { setenv("LSAN_OPTIONS", "detect_leaks=0", 1); }

  // `transport` is vader, for shared memory, or tcp.
  static std::string mpirun(const std::string& transport = "vader") {
    return kMpirun + "--mca btl self," + transport + ' ';
  }
  static std::string on(int processes, const std::string& arguments) {
    return "-n " + std::to_string(processes) + " tilemf " + arguments;
  }

  Json train(int processes, const std::string& arguments,
             const std::string& transport = "vader") const {
    const Outcome outcome = shell(mpirun(transport) + on(processes, "train --json " + arguments));
    if (outcome.exit_code != 0) throw std::runtime_error(arguments + " failed: " + outcome.err);
    return Json::parse(outcome.out);
  }

  // Expects this exit code, no result, and one error, which holds `part`.
  void expect_one_error(const std::string& programs, int exit_code, const std::string& part) const {
    const Outcome outcome = shell(mpirun() + programs);
    EXPECT_EQ(outcome.exit_code, exit_code) << programs << '\n' << outcome.err;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, testing::HasSubstr(part));
    EXPECT_EQ(outcome.err.find("error: "), outcome.err.rfind("error: ")) << outcome.err;
  }

  // Enough ratings for each of two processes to use two threads.
  void make_store() const { run_json("synth --users 3000 --items 1000 --ratings 220000 -o a"); }
};

}  // namespace tilemf::test
