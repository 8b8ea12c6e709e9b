// What to tell the user to do about bad lines.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/text/layout.h"
#include "io/text/record.h"

namespace tilemf {

// If the bad record seems to have backslash escapes that the dialect lacks, the advice to read
// them.
std::optional<std::string> advise_escapes(const Record& record, const Dialect& dialect);

// If `rows`, the first lines below the preamble, show that the file is not a table of this layout,
// what it looks like and what to do. Otherwise its bad lines are few enough to correct or skip.
std::optional<std::string> advise_other_layout(std::string_view rows, const Layout& layout);

}  // namespace tilemf
