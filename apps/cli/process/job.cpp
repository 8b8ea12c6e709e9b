#include "apps/cli/process/job.h"

#include <algorithm>
#include <thread>

#include "apps/cli/output/console.h"

namespace tilemf {
namespace {

Launch job_launch;
std::unique_ptr<Cluster> joined_cluster;

}  // namespace

void join_job() {
  job_launch = find_launch();
  if (!leads_job()) silence_all();
  if (job_launch.size == 1) return;
  joined_cluster = join_cluster(job_launch);
  if (joined_cluster) return;
  throw UsageError(
      "mpirun started {} processes, but this tilemf was built without MPI, so each would do the "
      "whole work: build it with `./run build --mpi`, or run it without mpirun",
      job_launch.size);
}

Cluster* job_cluster() { return joined_cluster.get(); }

bool leads_job() { return job_launch.process == 0; }

bool in_any_process(bool own) { return joined_cluster ? joined_cluster->any(own) : own; }

uint32_t cpus_in_job() {
  if (!joined_cluster) return usable_cpus();
  const uint32_t machine = cpus_within_quota(std::thread::hardware_concurrency(), "/");
  return std::clamp(machine / joined_cluster->local_size(), 1U, usable_cpus());
}

int leave_job() {
  if (joined_cluster) joined_cluster->leave();
  return 0;
}

int fail_job(std::string_view message, int exit_code) {
  log_error(message);
  if (joined_cluster) joined_cluster->fail(message, exit_code);
  // If MPI did not start, the first process has the same error. Were another to fail, mpirun might
  // kill the first before it has shown it.
  return leads_job() ? exit_code : 0;
}

}  // namespace tilemf
