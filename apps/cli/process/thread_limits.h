// oneTBB starts its threads when work first needs them, and cannot go on if the system refuses one.
#pragma once

#include <cstdint>

namespace tilemf {

// `wanted`, or with a warning the fewer that `ulimit -d` and `ulimit -v` have room for.
uint32_t threads_that_fit(uint32_t wanted);

// From here on, a thread that is refused all the same, as by a limit on processes, ends the program
// with a message and exit code 1.
void report_refused_threads();

// Does that, if the exception being handled tells of a refused thread.
void end_if_thread_was_refused();

}  // namespace tilemf
