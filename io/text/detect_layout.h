#pragma once

#include <string>

#include "io/source/byte_stream.h"
#include "io/text/head.h"
#include "io/text/layout.h"
#include "io/text/request.h"
#include "io/text/table_start.h"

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

}  // namespace tilemf
