#include "apps/cli/commands/command.h"

#include "apps/cli/flags/outputs.h"
#include "apps/cli/output/console.h"
#include "apps/cli/process/job.h"
#include "core/limits.h"
#include "parallel/runtime/threads.h"

namespace tilemf {

const Flags& Command::declare_all() {
  declare(flags_);
  flags_.group("General");
  declare_threads(flags_);
  flags_.toggle("--json", json_, "Print one JSON object on standard output");
  flags_.toggle("-q,--quiet", quiet_, "Log only warnings and errors");
  return flags_;
}

void Command::declare_threads(Flags& flags) {
  flags.option("--threads", "N", threads_, "Threads [the CPUs that this process may use]");
}

uint32_t Command::threads() const { return threads_ ? *threads_ : cpus_in_job(); }

void Command::execute() {
  if (quiet_) silence_info();
  if (job_cluster() != nullptr && info_.name != "train") {
    throw UsageError("`{}` does not work under MPI, as only `train` does: run it without mpirun",
                     info_.name);
  }
  const uint32_t count = threads();
  validate_threads(count);
  if (leads_job()) check_outputs(flags_);
  with_threads(count, [&] { run(); });
}

void validate_threads(uint32_t threads) {
  if (threads < 1 || threads > kMaxThreads) {
    throw UsageError("--threads {}: give a value from 1 to {}", threads, kMaxThreads);
  }
}

}  // namespace tilemf
