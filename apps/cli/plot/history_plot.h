#pragma once

#include <string>

#include "tilemf/fit.h"

namespace tilemf {

// Writes an SVG of the training and validation errors by epoch.
void plot_history(const RunReport& run, const std::string& path);

}  // namespace tilemf
