#pragma once

#include <deque>
#include <optional>
#include <string>

#include "io/text/layout.h"
#include "io/text/record.h"
#include "io/text/rows.h"

namespace tilemf {

// Holds the ids that differ from their spelling in the source. A deque never moves its strings.
using IdStorage = std::deque<std::string>;

// Makes `row` from a record that is not blank, or returns what is wrong with the record. This
// defines what a valid row is.
std::optional<std::string> read_row(const Record& record, const Layout& layout, TextRow& row,
                                    IdStorage& storage);

// The same for one id.
std::optional<std::string> read_id(const Field& field, Role role, std::string_view& id,
                                   IdStorage& storage);

bool is_number(const Field& field);
bool has_number(const Record& record);

// The rating that a field spells in a table of this dialect.
std::optional<float> read_rating(std::string_view text, const Dialect& dialect);

// The date in a column, followed by the time of day in the next.
std::string joined_time(const Record& record, size_t column);

// Whether the ids are indices within the matrix.
bool is_inside(const MatrixSize& matrix, std::string_view user, std::string_view item);

}  // namespace tilemf
