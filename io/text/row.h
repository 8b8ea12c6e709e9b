#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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

// If the record is a sound row but for an event type without a weight, the cause and the remedy.
std::optional<std::string> find_unlisted_type(const Record& record, const Layout& layout);

// The same as read_row(), for one id.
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

// The fast path. A plain line is valid, and all ASCII without padding, escapes or empty fields.
// Beside a separator of one byte, its fields may be quoted. It gives the row that read_row() would;
// every other line is left to that function.
class PlainLines {
 public:
  // Prepares to read `text`. It and `layout` must outlive the calls to read().
  void index(std::string_view text, const Layout& layout);

  // Appends a row for each plain line from offset `at` on. Returns the offset of the first other.
  size_t read(size_t at, std::vector<TextRow>& rows) const;

 private:
  template <size_t kSeparatorBytes, bool kQuotes, size_t kWidth>
  size_t read_as(size_t at, std::vector<TextRow>& rows) const;
  template <size_t kSeparatorBytes, bool kQuotes>
  size_t read_any_width(size_t at, std::vector<TextRow>& rows) const;

  const Layout* layout_ = nullptr;
  const char* text_ = nullptr;
  size_t indexed_bytes_ = 0;
  bool has_quotes_ = false;
  std::vector<uint8_t> stops_;  // a bit for each byte that cannot be inside a plain field
};

}  // namespace tilemf
