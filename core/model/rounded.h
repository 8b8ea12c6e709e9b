#pragma once

#include <fmt/format.h>

#include "core/number.h"

namespace tilemf {

// Two digits, so that the printed value of a setting is the value used.
inline double rounded(double value) {
  return parse_number<double>(fmt::format("{:.1e}", value)).value();
}

}  // namespace tilemf
