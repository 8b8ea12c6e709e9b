#pragma once

#include <span>
#include <string>

#include "io/source/byte_stream.h"
#include "io/text/head.h"
#include "io/text/layout.h"
#include "io/text/request.h"
#include "io/text/table_start.h"
#include "tilemf/data.h"

namespace tilemf {

// The start of a source, up to a line end.
struct FirstLines {
  std::string source;  // its name
  std::string text;
  bool whole = false;  // nothing follows
};

// Consumes nothing.
FirstLines peek_first_lines(ByteStream& text);

// Excel states the separator in a first line such as "sep=;". The request takes it, if it has none.
Head after_separator_line(const Head& head, Request& request);

Layout detect_layout(const FirstLines& lines, Request request);

// For a table whose start is known already.
Layout layout_from(const TableStart& start, const Request& request);

// Whether the table leaves no room for a rating: its header names only the user, the item, times
// and columns of words, or its lines have two fields or words in the third. `as_ratings` is its
// start if it is taken for ratings.
bool lacks_ratings(const Head& head, const TableStart& as_ratings, const Request& request);

// Chooses the time column of a table whose other columns are settled, or warns that a likely one is
// left out. `rows` is a sample of the table.
void choose_time_column(const TableStart& start, std::span<const Record> rows, Layout& layout);

// Settles how the time column is written, if there is one.
void settle_time_format(const TableStart& start, std::span<const Record> rows, Layout& layout);

// The layout of a further part of the table that `first`, in the file `first_name`, describes. The
// part may repeat the header, or leave it out. Throws if its columns disagree.
Layout later_part_layout(const FirstLines& lines, const Request& request, const Layout& first,
                         const std::string& first_name);

// Writes a header and the first `rows` rows as CSV, so that the rules for files apply to them.
std::string columns_as_csv(std::span<const NamedColumn> columns, size_t rows);

// Chooses the columns of a table in memory, by the rules for a file with a header. `sample` has its
// first rows as text, and `columns` and `weights` are those options.
Layout frame_layout(const std::string& source, std::span<const NamedColumn> sample,
                    const std::string& columns, const Weights& weights = {});

}  // namespace tilemf
