#pragma once

#include "apps/cli/output/summary.h"

namespace tilemf {

// Warns of a run that ended without an error, and whose model is likely of little use.
void warn_of_doubts(const RunSummary& summary);

}  // namespace tilemf
