// What the columns of a table hold, as far as its first rows show.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "io/text/table_start.h"
#include "io/text/weights.h"

namespace tilemf {

// Whether the text is a usual way to write a missing value, such as NA or null.
bool means_missing(std::string_view text);

// Tells whether ids are numbers, among which a word for a missing value is no id.
class NumericIds {
 public:
  void add(std::string_view id);
  size_t seen() const { return seen_; }
  // A stray line or a placeholder such as "guest" does not change the answer. Leading zeros
  // pad numbers to one length, so among ids of several lengths they are a sign of text.
  bool holds() const { return 10 * (numbers_ - (lengths_vary_ ? padded_ : 0)) > 9 * seen_; }

 private:
  size_t seen_ = 0;
  size_t numbers_ = 0;
  size_t padded_ = 0;
  size_t length_ = 0;
  bool lengths_vary_ = false;
};

bool holds_numeric_ids(const TableStart& start, size_t column);

// Whether no field is a number, and at least half of those that are filled are words.
bool holds_words(const TableStart& start, size_t column);

bool is_word(std::string_view text);

// Whether the text is a usual event type, such as "view".
bool is_usual_type(std::string_view text);

// Whether the table is "user,type,item" without a header, which its usual event types show.
bool has_types_before_items(const TableStart& start, const Weights& weights);

EventTypes event_types_in(const TableStart& start, size_t column);

// The character that joins several items in one field of the column, as in "10|11|12", if any.
std::optional<char> inner_separator(std::span<const Record> rows, size_t column);

// The trimmed parts of the text, without empty ones.
std::vector<std::string_view> parts_of(std::string_view text, char separator);

}  // namespace tilemf
