#pragma once

#include <string>
#include <vector>

#include "io/text/layout.h"
#include "io/text/read_text.h"

namespace tilemf {

// One entry of `columns`: a number or, if that is absent, a name.
struct ColumnChoice {
  Role role = kUser;
  size_t column = kAbsent;
  std::string name;
};

// Whether the option `escape` asks for backslashes. Throws UsageError.
bool parse_escape(const std::string& given);

// What the caller asks of a table, with the options checked.
struct Request {
  // Throws UsageError.
  Request(const TextOptions& options, bool only_ids);

  // The same for a table that turns out to have no ratings.
  Request for_interactions() const;
  // Whether the pairs are data in themselves, so that a stray one would be trained on.
  bool interactions() const { return !ratings && !ids_only; }
  // How many of the first roles a table must have.
  size_t roles() const { return ratings ? 3 : 2; }

  // Whether `columns` has a name, which only a header can give meaning.
  bool names_columns() const;
  // The columns that `columns` gives by number, or without the option the usual ones.
  Columns numbered_columns() const;

  bool ids_only;  // any ratings and times are ignored
  bool lists;
  bool netflix;
  std::vector<Dialect> dialects;     // the candidates, likeliest first
  std::vector<ColumnChoice> chosen;  // in the order of their roles
  bool ratings;                      // or just user-item pairs
  Weights weights;
  bool skips_bad_lines;
  bool is_frame = false;  // the text stands for a table in memory
};

}  // namespace tilemf
