#pragma once

namespace tilemf {

// From here on, a crash that a changed store or model has caused ends the program with a message
// and exit code 1. Any other crash stays a crash.
void report_mapping_faults();

// Ends the program with exit code 1 from any thread or handler, and leaves no temporary file.
[[noreturn]] void end_with_error(const char* message);

}  // namespace tilemf
