#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tilemf {

// How a table marks its fields.
struct Dialect {
  std::string separator;  // " " stands for any run of spaces and tabs
  bool quotes = true;
  bool backslashes = false;  // a backslash makes the next character part of the field

  bool splits_on_blanks() const { return separator == " "; }
};

// As in "comma-separated".
std::string describe(const Dialect& dialect);

struct Field {
  enum class Quoting : uint8_t {
    kNone,
    kQuoted,
    kStray,  // it starts with a quote that does not close at its end, and is taken as it stands
  };

  std::string_view text;  // without the padding and the quotes around it
  Quoting quoting = Quoting::kNone;
  bool backslashes = false;  // as in its dialect

  // Whether the text differs from what it stands for.
  bool has_escapes() const {
    return (quoting == Quoting::kQuoted && text.find('"') != std::string_view::npos) ||
           (backslashes && text.find('\\') != std::string_view::npos);
  }
  // The text with each doubled quote made single, and each backslash escape resolved.
  std::string unescaped() const;
};

// One row of a table: a line, or several when a quoted field holds line breaks. Lines end with LF,
// CRLF or CR.
struct Record {
  std::vector<Field> fields;
  std::string_view text;  // without its line end; cut off soon after kMaxLineBytes
  size_t bytes = 0;       // with it
  uint64_t lines = 0;
  bool settled = false;         // no text appended to the input could change this record
  bool quote_overruns = false;  // a quote opens a field, and is still open after kMaxLineBytes

  // Becomes the first record of `input`.
  void split(std::string_view input, const Dialect& dialect);

  // The number of fields up to the last that is not empty.
  size_t filled_width() const;
  bool blank() const { return filled_width() == 0; }
};

// The length of the longest run of settled records at the start of `text`.
size_t whole_records(std::string_view text, const Dialect& dialect);

uint64_t count_line_ends(std::string_view text);

// What to say of a record past kMaxLineBytes.
std::string long_line_cause();
// What to say of a record whose quote overruns.
std::string long_quote_cause();

}  // namespace tilemf
