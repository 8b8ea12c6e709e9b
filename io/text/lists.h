// Lines of "user item item ...", which are interactions without values.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/text/head.h"
#include "io/text/request.h"
#include "io/text/row.h"

namespace tilemf {

// Passes over comments and a header. Fields are separated by blanks, unless the request has just
// one dialect.
Layout lists_layout(Head head, const Request& request);

// Appends a row for each item of a record that is not blank. Or appends none, and returns what is
// wrong with the record.
std::optional<std::string> read_list(const Record& record, std::vector<TextRow>& rows,
                                     IdStorage& storage);

}  // namespace tilemf
