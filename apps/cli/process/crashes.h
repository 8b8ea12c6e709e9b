// Turns crashes that the user can remedy into error messages.
#pragma once

namespace tilemf {

// From here on, a crash that a changed store or model has caused ends the program with a message
// and exit code 1. Any other crash stays a crash.
void report_mapping_faults();

// oneTBB starts its threads when work first needs them, and cannot go on if the system refuses one.
// From here on, a thread that is refused all the same, as by a limit on processes, ends the program
// with a message and exit code 1.
void report_refused_threads();

// Does that, if the exception being handled tells of a refused thread.
void end_if_thread_was_refused();

}  // namespace tilemf
