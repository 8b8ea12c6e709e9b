// The processes that one mpirun started. Without mpirun, or with one process, MPI never starts.
#pragma once

#include <cstdint>
#include <string_view>

#include "apps/library/program/cluster.h"

namespace tilemf {

// Call it before anything is logged, for it silences all processes but the first.
void join_job();
Cluster& job_cluster();

// The usable CPUs, or in a job this process's share of those that others may use too.
uint32_t cpus_in_job();

// These two end the program, and return its exit code.
int leave_job();
// Shows the error once, and ends all processes.
int fail_job(std::string_view message, int exit_code);

}  // namespace tilemf
