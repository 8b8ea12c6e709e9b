#include "io/text/request.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "core/number.h"
#include "io/source/ascii.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

std::vector<Dialect> parse_delimiter(const std::string& given) {
  // A separator comes before those that are likelier to occur inside its fields.
  if (given.empty()) return {{"\t"}, {"::"}, {";"}, {"|"}, {","}, {" "}};
  if (given == "tab" || given == "\\t") return {{"\t"}};
  if (given == "space") return {{" "}};
  if (given == "comma") return {{","}};
  if (given == "semicolon") return {{";"}};
  if (given == "pipe") return {{"|"}};
  const auto is_unfit = [](char c) {
    return is_line_end(c) || c == '"' || is_digit(c) || (c >= 'a' && c <= 'z');
  };
  if (std::ranges::any_of(lower_case(given), is_unfit)) {
    throw UsageError(
        "{} {} must be tab, space, or punctuation such as ';' or '::' without quotes in it",
        option("delimiter"), quote_for_message(given));
  }
  return {{given}};
}

std::vector<ColumnChoice> parse_columns(const std::string& given, size_t roles) {
  if (given.empty()) return {};
  const auto refuse = [&](std::string_view rule) {
    return UsageError(
        "{} {} {}; give the user's, the item's, the rating's and optionally the time's "
        "column, by name or by number, as in {}",
        option("columns"), quote_for_message(given), rule, option("columns", "2,1,3"));
  };
  Record list;
  list.split(given, {","});
  if (list.fields.size() < roles) throw refuse("has too few entries");
  if (list.fields.size() > kRoles.size()) throw refuse("has too many entries");
  std::vector<ColumnChoice> chosen;
  for (const Field& field : list.fields) {
    if (field.text.empty()) throw refuse("has an empty entry");
    if (std::ranges::count(list.fields, field.text, &Field::text) > 1) {
      throw refuse("has an entry twice");
    }
    const auto number = parse_number<int64_t>(field.text);
    if (number && (*number < 1 || *number > int64_t{kMaxLineBytes})) {
      throw refuse("has a number out of range: the first column is 1");
    }
    chosen.push_back({number ? static_cast<size_t>(*number - 1) : kAbsent, field.unescaped()});
  }
  return chosen;
}

}  // namespace

bool parse_escape(const std::string& given) {
  if (given.empty() || given == "backslash") return !given.empty();
  throw UsageError("{} {} must be backslash, or be left out", option("escape"),
                   quote_for_message(given));
}

Request::Request(const TextOptions& options, bool with_ratings)
    : ratings(with_ratings),
      roles(with_ratings ? 3 : 2),
      dialects(parse_delimiter(options.delimiter)),
      chosen(parse_columns(options.columns, roles)) {
  if (!ratings && !chosen.empty()) chosen.resize(roles);
  for (Dialect& dialect : dialects) dialect.backslashes = parse_escape(options.escape);
}

bool Request::names_columns() const {
  return std::ranges::count(chosen, kAbsent, &ColumnChoice::column) > 0;
}

Columns Request::numbered_columns() const {
  Columns columns = usual_columns(roles);
  for (size_t role = 0; role < chosen.size(); ++role) columns[role] = chosen[role].column;
  return columns;
}

}  // namespace tilemf
