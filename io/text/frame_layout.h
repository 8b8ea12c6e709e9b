#pragma once

#include <span>
#include <string>

#include "io/text/layout.h"
#include "tilemf/data.h"

namespace tilemf {

// Writes a header and the first `rows` rows as CSV, so that the rules for files apply to them.
std::string columns_as_csv(std::span<const NamedColumn> columns, size_t rows);

// Chooses the columns of a table in memory, by the rules for a file with a header. `sample` has its
// first rows as text, and `columns` is that option.
Layout frame_layout(const std::string& source, std::span<const NamedColumn> sample,
                    const std::string& columns);

}  // namespace tilemf
