#pragma once

#include <optional>
#include <span>
#include <string>

#include "io/text/head.h"
#include "io/text/request.h"

namespace tilemf {

// How many rows decide the separator and the columns.
inline constexpr size_t kSampleRows = 100;
// How many lines are searched for a header below titles.
inline constexpr size_t kMaxTitleLines = 100;

struct TableStart {
  Dialect dialect;
  Head at;  // the header, or without one the first row
  std::optional<Record> header;

  Head first_row() const { return header ? at.after(at.record(dialect)) : at; }
  // A column's number and name, for a message.
  std::string label(size_t column) const;
};

// Whether the line has a comment mark that stands alone or before a space, as no id does.
bool is_plain_comment(const Head& head);

// Whether the fields are 0, 1, 2 and so on, as a data frame numbers its columns.
bool counts_from_zero(std::span<const Field> fields);

// Without ratings, any words pass for a row. This gives a warning if the first row is unlike the
// others in that way.
std::optional<std::string> warn_of_words_above_numbers(std::span<const Record> rows,
                                                       const Columns& columns);

// Finds the separator and the header. Lines above a header are titles. Without a header only
// comments are passed over, because any other line could be a damaged row.
TableStart find_table_start(Head head, const Request& request);

}  // namespace tilemf
