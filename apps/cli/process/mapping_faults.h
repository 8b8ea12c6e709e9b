#pragma once

namespace tilemf {

// From here on, a crash that a changed store or model has caused ends the program with a message
// and exit code 1. Any other crash stays a crash.
void report_mapping_faults();

}  // namespace tilemf
