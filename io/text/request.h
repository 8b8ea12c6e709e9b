#pragma once

#include <string>
#include <vector>

#include "io/text/layout.h"
#include "io/text/read_text.h"

namespace tilemf {

// One entry of `columns`: a number or, if that is absent, a name.
struct ColumnChoice {
  size_t column = kAbsent;
  std::string name;
};

// Whether the option `escape` asks for backslashes. Throws UsageError.
bool parse_escape(const std::string& given);

// What the caller asks of a table, with the options checked.
struct Request {
  // Throws UsageError.
  Request(const TextOptions& options, bool with_ratings);

  // Whether `columns` has a name, which only a header can give meaning.
  bool names_columns() const;
  // The columns that `columns` gives by number, or without the option the usual ones.
  Columns numbered_columns() const;

  bool ratings;                      // or just user-item pairs
  size_t roles;                      // how many of the first roles a table must have
  std::vector<Dialect> dialects;     // the candidates, likeliest first
  std::vector<ColumnChoice> chosen;  // by role
};

}  // namespace tilemf
