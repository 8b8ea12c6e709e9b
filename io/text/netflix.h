// The layout of the Netflix Prize: "ITEM:" lines, each followed by "user,rating,date" lines.
#pragma once

#include <optional>
#include <string_view>

#include "io/text/head.h"
#include "io/text/request.h"

namespace tilemf {

// The dates may be left out, and where only ids are wanted the ratings too.
Layout netflix_layout(const Head& head, const Request& request);

// The item, if the record is an "ITEM:" line.
std::optional<Field> item_heading(const Record& record);

// The item of the last such line in these whole lines.
std::optional<Field> last_item_heading(std::string_view text, const Dialect& dialect);

}  // namespace tilemf
