#include "io/text/detect_layout.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "core/limits.h"
#include "io/source/ascii.h"
#include "io/text/header.h"
#include "io/text/matrix_market.h"
#include "io/text/row.h"
#include "io/text/table_start.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

// Room for a line of any allowed length below the header.
constexpr size_t kHeadBytes = 2 * kMaxLineBytes;
constexpr size_t kRowsThatShowCounting = 10;
constexpr size_t kColumnsOfAGrid = 10;

// Assigns the columns of a table whose separator and header are known.
class LayoutBuilder {
 public:
  LayoutBuilder(const TableStart& start, const Request& request)
      : start_(start),
        request_(request),
        rows_(start.first_row().sample(start.dialect, kSampleRows)) {
    layout_.dialect = start.dialect;
    layout_.columns = request.numbered_columns();
    layout_.preamble_bytes = start.first_row().bytes_passed();
    layout_.preamble_lines = start.first_row().lines_passed();
    keep_rows_of_usual_width();
  }

  Layout build() && {
    if (start_.header) {
      use_header(*start_.header);
    } else {
      use_positions();
    }
    check_columns();
    layout_.split_time = has_split_times();
    // A surplus separator shifts the later fields. An ignored last column would hide that.
    if (!is_used(layout_.width - 1) && !rows_.empty()) {
      layout_.max_width = std::max(layout_.width, rows_.front().fields.size());
    }
    layout_.description = describe();
    return std::move(layout_);
  }

 private:
  void keep_rows_of_usual_width() {
    std::map<size_t, size_t> counts;
    for (const Record& row : rows_) {
      if (row.filled_width() >= request_.roles) ++counts[row.fields.size()];
    }
    const auto usual = std::ranges::max_element(counts, {}, [](auto& pair) { return pair.second; });
    std::erase_if(rows_, [&](const Record& row) {
      return counts.empty() || row.fields.size() != usual->first;
    });
  }

  void use_header(const Record& header) {
    layout_.width = header.filled_width();
    for (size_t role = 0; role < request_.chosen.size(); ++role) {
      if (layout_.has(kRoles[role])) continue;
      assign(kRoles[role], columns_called(request_.chosen[role].name, header));
    }
    if (!request_.chosen.empty()) return;

    layout_.columns = kNoColumns;
    for (const Role role : {kUser, kItem, kRating}) {
      if (role < request_.roles) assign(role, columns_named_for(role, header));
    }
    fill_unnamed_roles(header);
    const auto times = columns_named_for(kTime, header);
    if (!request_.ratings || times.empty()) return;
    if (rows_.empty() || count_times(times.front()) > 0) {
      layout_.columns[kTime] = times.front();
    } else {
      warn_of_unread_times(times.front());
    }
  }

  void warn_of_unread_times(size_t column) {
    layout_.warnings.push_back(fmt::format(
        "column {} holds neither numbers nor dates such as 2024-01-31, so times are left out and "
        "of a repeated pair the later line is kept; write the dates that way, or pass {}",
        label(column), layout_.columns_without_times()));
  }

  void assign(Role role, const std::vector<size_t>& candidates) {
    if (candidates.size() > 1) {
      throw column_error(fmt::format("both column {} and column {} could hold the {}",
                                     label(candidates[0]), label(candidates[1]), kRoleNames[role]));
    }
    if (!candidates.empty()) layout_.columns[role] = candidates.front();
  }

  // Roles without a known name take the columns without one, if those are just as many.
  void fill_unnamed_roles(const Record& header) {
    std::vector<Role> unnamed;
    for (const Role role : kRoles) {
      if (role < request_.roles && !layout_.has(role)) unnamed.push_back(role);
    }
    if (unnamed.empty()) return;
    std::vector<size_t> spare;
    for (size_t column = 0; column < layout_.width; ++column) {
      if (!header.fields[column].text.empty() && !is_used(column)) spare.push_back(column);
    }
    for (const Role role : {kRating, kTime}) {
      for (const size_t column : columns_named_for(role, header)) std::erase(spare, column);
    }
    if (spare.size() != unnamed.size()) {
      throw column_error(fmt::format("the header {} names no {} column",
                                     quote_for_message(header.text), kRoleNames[unnamed.front()]));
    }
    std::vector<std::string> guesses;
    for (size_t at = 0; at < spare.size(); ++at) {
      layout_.columns[unnamed[at]] = spare[at];
      guesses.push_back(fmt::format("{} as the {}", label(spare[at]), kRoleNames[unnamed[at]]));
    }
    layout_.warnings.push_back(fmt::format("taking column {}; {} confirms or changes that",
                                           fmt::join(guesses, ", "), option("columns")));
  }

  void use_positions() {
    layout_.width = request_.roles;
    for (const Record& row : rows_) layout_.width = std::max(layout_.width, row.filled_width());
    const Record first = start_.at.record(layout_.dialect);
    layout_.may_start_with_title =
        !rows_.empty() && (first.fields.size() < request_.roles || first.filled_width() == 1);
    if (!request_.ratings || !request_.chosen.empty()) return;
    warn_of_numbering();
    if (layout_.width <= kTime) return;
    if (is_grid()) {
      layout_.warnings.push_back(fmt::format(
          "only the first of {} columns of numbers are read; if this is a user-by-item grid, write "
          "one rating a line instead, and if not, {} confirms the choice",
          layout_.width, option("columns")));
    }
    const auto is_datelike = [](const Record& row) {
      const std::string_view text = row.fields[kTime].text;
      const size_t digits = std::ranges::count_if(text, is_digit);
      return digits >= 4 && 4 * digits >= text.size();
    };
    if (2 * count_times(kTime) >= rows_.size()) {
      layout_.columns[kTime] = kTime;
    } else if (std::ranges::all_of(rows_, is_datelike)) {
      warn_of_unread_times(kTime);
    }
    if (has_split_ratings()) {
      throw start_.at.error(fmt::format(
          "{} could have a decimal comma; if so, quote the ratings or use decimal points, and if "
          "column 4 holds times, pass {}",
          quote_for_message(start_.at.line()), option("columns", "1,2,3,4")));
    }
  }

  // Data frames are saved with their columns and rows numbered, and those numbers pass for data.
  void warn_of_numbering() {
    if (rows_.size() < 2) return;
    const auto counts_up = [](const auto& sequence, auto text_of) {
      size_t next = text_of(sequence.front()) == "1" ? 1 : 0;
      return std::ranges::all_of(
          sequence, [&](auto& entry) { return text_of(entry) == fmt::to_string(next++); });
    };
    const std::vector<Field>& first = rows_.front().fields;
    if (first.front().text == "0" &&
        counts_up(first, [](const Field& field) { return field.text; })) {
      layout_.warnings.push_back(
          fmt::format("{} is read as a rating; if it numbers the columns, put \"# \" before it",
                      quote_for_message(rows_.front().text)));
    }
    if (layout_.width > kTime && rows_.size() >= kRowsThatShowCounting &&
        counts_up(rows_, [](const Record& row) { return row.fields.front().text; })) {
      layout_.warnings.push_back("column 1 is read as the user; if it numbers the rows, pass " +
                                 option("columns", "2,3,4"));
    }
  }

  bool is_grid() const {
    return layout_.width >= kColumnsOfAGrid &&
           std::ranges::all_of(rows_.front().fields, [](const Field& field) {
             return field.text.empty() || is_number(field);
           });
  }

  // Whether columns 3 and 4 look like the halves of "4,5".
  bool has_split_ratings() const {
    if (layout_.dialect.separator != ",") return false;
    bool has_fraction = false;
    for (const Record& row : rows_) {
      const std::string_view decimals = row.fields[kTime].text;
      if (decimals.empty()) continue;
      if (!std::ranges::all_of(row.fields[kRating].text, is_digit)) return false;
      if (!is_one_of(decimals, "0 00 5 50 25 75")) return false;
      has_fraction |= !decimals.starts_with('0');
    }
    return has_fraction;
  }

  void check_columns() const {
    for (const Role role : kRoles) {
      const size_t column = layout_.columns[role];
      if (column == kAbsent) continue;
      if (column >= layout_.width) {
        throw column_error(fmt::format("the table has {} columns, so the {} cannot be in column {}",
                                       layout_.width, kRoleNames[role], column + 1));
      }
      if (std::ranges::count(layout_.columns, column) > 1) {
        throw column_error(fmt::format("column {} is chosen twice", label(column)));
      }
    }
  }

  bool has_split_times() const {
    const size_t date = layout_.columns[kTime];
    if (date == kAbsent || date + 1 >= layout_.width || is_used(date + 1)) return false;
    return !rows_.empty() && std::ranges::all_of(rows_, [&](const Record& row) {
      return date + 1 < row.fields.size() && !row.fields[date + 1].text.empty() &&
             !row.fields[date].text.empty() && parse_time(joined_time(row, date));
    });
  }

  size_t count_times(size_t column) const {
    return std::ranges::count_if(rows_, [&](const Record& row) {
      return column < row.fields.size() && parse_time(row.fields[column].text);
    });
  }

  bool is_used(size_t column) const { return std::ranges::count(layout_.columns, column) > 0; }

  std::string label(size_t column) const {
    if (!start_.header) return fmt::to_string(column + 1);
    return fmt::format("{} {}", column + 1, quote_for_message(start_.header->fields[column].text));
  }

  Error column_error(std::string_view cause) const {
    return start_.at.error(
        fmt::format("{}; choose the columns with {}, by name or by number", cause,
                    option("columns", request_.ratings ? "USER,ITEM,RATING[,TIME]" : "USER,ITEM")));
  }

  // The columns in use are listed in the order of the option `columns`.
  std::string describe() const {
    const std::string& separator = layout_.dialect.separator;
    std::vector<std::string> columns;
    for (const Role role : kRoles) {
      if (layout_.has(role)) columns.push_back(describe_column(role));
    }
    return fmt::format("{}-separated{} ({})",
                       separator == "\t"  ? "tab"
                       : separator == " " ? "space"
                       : separator == "," ? "comma"
                       : separator == ";" ? "semicolon"
                                          : quote_for_message(separator),
                       start_.header ? "" : ", no header", fmt::join(columns, ", "));
  }

  std::string describe_column(Role role) const {
    const size_t column = layout_.columns[role];
    if (start_.header) return excerpt(start_.header->fields[column].text);
    if (column == role) return std::string(kRoleNames[role]);
    return fmt::format("{} in column {}", kRoleNames[role], column + 1);
  }

  const TableStart& start_;
  const Request& request_;
  std::vector<Record> rows_;  // a sample
  Layout layout_;
};

}  // namespace

Layout detect_layout(ByteStream& text, Request request) {
  std::string_view lines = text.peek(kHeadBytes);
  const bool whole = lines.size() < kHeadBytes;
  if (!whole) lines = lines.substr(0, whole_records(lines, {" ", false}));
  Head head(text.name(), lines);
  if (is_matrix_market(head)) return matrix_market_layout(head, request);
  // Excel's way to state the separator.
  if (const std::string_view line = head.line(); line.size() == 5 && line.starts_with("sep=")) {
    if (request.dialects.size() > 1) request.dialects = {{std::string(line.substr(4))}};
    head = head.next_line();
  }
  const TableStart start = find_table_start(head, request);
  if (!whole && start.first_row().at_end()) {
    throw start.first_row().error(fmt::format(
        "no row ends in the first {} bytes, and a line is limited to {}; check that this is a "
        "table with one rating a line",
        kHeadBytes, kMaxLineBytes));
  }
  return LayoutBuilder(start, request).build();
}

}  // namespace tilemf
