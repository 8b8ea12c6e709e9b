// The program as one task of a launcher that is not mpirun, in a build with or without MPI.
#include <gmock/gmock.h>

#include "tests/support/program.h"

namespace tilemf::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Launcher : public ProgramTest {
 protected:
  Launcher() { write("t.csv", kTinyCsv); }

  // Should MPI start, it stays within this process, and is not checked for leaks.
  Outcome train_with(const std::string& variables) const {
    return shell(
        "OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_btl=self OMPI_MCA_pml=ob1 "
        "LSAN_OPTIONS=detect_leaks=0 " +
        variables + " tilemf train t.csv -o m");
  }
};

TEST_F(Launcher, AProcessThatJoinsNoJobFailsAloud) {
  for (const char* variables : {"PMI_RANK=0 PMI_SIZE=2", "PMI_RANK=1 PMI_SIZE=2",
                                "OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=3"}) {
    const Outcome outcome = train_with(variables);
    EXPECT_EQ(outcome.exit_code, 2) << variables;
    EXPECT_THAT(outcome.err, HasSubstr("TILEMF_MPI=0"));
    EXPECT_THAT(listing(), ElementsAre("t.csv"));
  }
}

TEST_F(Launcher, AProcessCanBeToldToRunAlone) {
  const Outcome outcome = train_with("TILEMF_MPI=0 PMI_RANK=1 PMI_SIZE=2 PMIX_RANK=1");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, HasSubstr("train RMSE"));
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("MPI")));
  EXPECT_THAT(listing(), ElementsAre("m", "t.csv"));
}

TEST_F(Launcher, TasksUnderPmixSayThatEachWorksAlone) {
  for (const char* variables : {"PMIX_RANK=0 SLURM_NTASKS=2", "PMIX_RANK=1"}) {
    const Outcome outcome = train_with(variables);
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(outcome.err, HasSubstr("do not form one MPI job"));
    EXPECT_TRUE(std::filesystem::remove(path("m")));
  }
  EXPECT_THAT(train_with("PMIX_RANK=0 SLURM_NTASKS=1").err, testing::Not(HasSubstr("MPI")));
}

}  // namespace
}  // namespace tilemf::test
