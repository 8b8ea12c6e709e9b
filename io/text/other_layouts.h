// The layouts of text that are not a plain table.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/head.h"
#include "io/text/layout.h"
#include "io/text/request.h"
#include "io/text/row.h"

namespace tilemf {

// Matrix Market files.

bool is_matrix_market(const Head& head);

// Reads the banner, the comments and the size line. Rows are users, and columns items.
Layout matrix_market_layout(Head head, Request request);

// The layout of the Netflix Prize: "ITEM:" lines, each followed by "user,rating,date" lines.

// The dates may be left out, and where only ids are wanted the ratings too.
Layout netflix_layout(const Head& head, const Request& request);

// The item, if the record is an "ITEM:" line.
std::optional<Field> item_heading(const Record& record);

// The item of the last such line in these whole lines.
std::optional<Field> last_item_heading(std::string_view text, const Dialect& dialect);

// Lines of "user item item ...", which are interactions without values.

// Passes over comments and a header. Fields are separated by blanks, unless the request has just
// one dialect.
Layout lists_layout(Head head, const Request& request);

// Appends a row for each item of a record that is not blank. Or appends none, and returns what is
// wrong with the record.
std::optional<std::string> read_list(const Record& record, const Layout& layout,
                                     std::vector<TextRow>& rows, IdStorage& storage);

}  // namespace tilemf
