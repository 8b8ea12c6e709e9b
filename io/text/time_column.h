#pragma once

#include <span>

#include "io/text/layout.h"
#include "io/text/table_start.h"

namespace tilemf {

// Chooses the time column of a table whose other columns are settled, or warns that a likely one is
// left out. `rows` is a sample of the table.
void choose_time_column(const TableStart& start, std::span<const Record> rows, Layout& layout);

// Settles how the time column is written, if there is one.
void settle_time_format(const TableStart& start, std::span<const Record> rows, Layout& layout);

}  // namespace tilemf
