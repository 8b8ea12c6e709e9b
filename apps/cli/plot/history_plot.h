#pragma once

#include <string>

#include "apps/cli/output/summary.h"

namespace tilemf {

// Writes an SVG of the training and validation errors by epoch.
void plot_history(const RunSummary& run, const std::string& path);

}  // namespace tilemf
