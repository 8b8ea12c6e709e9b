#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using WithoutMpi = ProgramTest;

// A build without MPI may have no mpirun beside it, so these set its variables.
TEST_F(WithoutMpi, EachProcessSaysSoAndNoneTrains) {
  write("a.csv", kTinyCsv);
  for (const std::string prefix : {"OMPI_COMM_WORLD_", "PMI_"}) {
    for (const char* process : {"0", "1"}) {
      const Outcome outcome =
          shell(prefix + "SIZE=2 " + prefix + "RANK=" + process + " tilemf train a.csv -o model");
      EXPECT_EQ(outcome.exit_code, 2);
      EXPECT_THAT(outcome.err, testing::HasSubstr("built without MPI"));
    }
  }
  EXPECT_THAT(listing(), testing::ElementsAre("a.csv"));
}

}  // namespace
}  // namespace tilemf::test
