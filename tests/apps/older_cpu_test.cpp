// The program on emulated CPUs. AddressSanitizer does not run under QEMU.
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;

class OlderCpu : public ProgramTest {
 protected:
  OlderCpu() { write("t.csv", kTinyCsv); }

  Outcome run_on(const std::string& cpu, const std::string& arguments) const {
    return shell("qemu-x86_64 -cpu " + cpu + " \"$(command -v tilemf)\" " + arguments);
  }
};

TEST_F(OlderCpu, FallsBackAndRefusesAMissingSet) {
  for (const auto& [cpu, isa] : {std::pair{"Westmere", "sse4"}, {"qemu64", "scalar"}}) {
    for (const std::string model : {"biased", "bpmf"}) {
      const Outcome trained = run_on(cpu, "train t.csv --epochs 2 --json -o m --model " + model);
      ASSERT_EQ(trained.exit_code, 0) << trained.err;
      EXPECT_EQ(Json::parse(trained.out)["isa"], isa);
    }
    EXPECT_THAT(run_on(cpu, "recommend m --ratings t.csv").out, HasSubstr("\na,1,z,"));
    const Outcome forced = run_on(cpu, "train t.csv --isa avx2");
    EXPECT_EQ(forced.exit_code, 2);
    EXPECT_THAT(forced.err, HasSubstr("this CPU cannot run it"));
  }
}

TEST_F(OlderCpu, ResumesARunOfANewerOneWithAWarning) {
  run_on("Westmere", "train t.csv --lr-decay none --epochs 2 --precision float32 --checkpoint c");
  const Outcome resumed = run_on("qemu64", "train t.csv --resume c --epochs 4 --json");
  ASSERT_EQ(resumed.exit_code, 0) << resumed.err;
  EXPECT_THAT(resumed.err, HasSubstr("sse4, which this CPU lacks"));
  EXPECT_EQ(Json::parse(resumed.out)["epochs"], 4);
}

}  // namespace
}  // namespace tilemf::test
#endif
