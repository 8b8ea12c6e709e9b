#pragma once

#include <unistd.h>

#include "apps/cli/output/console.h"

namespace tilemf {

// A table on standard output.
inline Table result_table(const std::vector<std::string_view>& columns, bool json) {
  if (json) return {columns, TableStyle::kJson, print};
  return {columns, isatty(STDOUT_FILENO) != 0 ? TableStyle::kTerminalCsv : TableStyle::kCsv, print};
}

}  // namespace tilemf
