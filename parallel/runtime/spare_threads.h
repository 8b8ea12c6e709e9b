#pragma once

#include <cstddef>

namespace tilemf {

// Returns how many more threads, up to `wanted`, the system lets this process run at once. It
// starts them, with stacks of this size, and ends them again: no call reports what RLIMIT_NPROC, a
// cgroup's pids.max and the address space leave.
size_t spare_threads(size_t wanted, size_t stack_bytes);

}  // namespace tilemf
