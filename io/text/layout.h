#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "io/text/record.h"
#include "io/text/values.h"
#include "io/text/weights.h"

namespace tilemf {

// What a column holds. The order is that of the option `columns`, and of a file without a header.
enum Role : uint8_t { kUser, kItem, kRating, kTime };
inline constexpr std::array<Role, 4> kRoles{kUser, kItem, kRating, kTime};
inline constexpr std::array<std::string_view, 4> kRoleNames{"user", "item", "rating", "time"};

// The field of each role, counted from 0.
using Columns = std::array<size_t, 4>;
inline constexpr size_t kAbsent = std::numeric_limits<size_t>::max();
inline constexpr Columns kNoColumns{kAbsent, kAbsent, kAbsent, kAbsent};

// The first `count` roles, each in the column of its own number.
constexpr Columns usual_columns(size_t count) {
  Columns columns = kNoColumns;
  for (const Role role : kRoles) {
    if (role < count) columns[role] = role;
  }
  return columns;
}

struct MatrixSize {
  std::array<uint64_t, 2> extents{};  // rows, columns
  uint64_t entries = 0;
};

// How to read the rows of one source. It is settled from the first lines, before any row is read.
struct Layout {
  Dialect dialect;
  bool lists = false;  // a line has a user and any number of items, and no width
  // The item is that of the latest "ITEM:" line. Its column is the user's, and means nothing.
  bool netflix = false;
  Columns columns = kNoColumns;
  ValueKind named_kind = ValueKind::kUnknown;  // of the rating column
  Weights weights;                             // if there are any, that column holds event types
  EventTypes types;                            // those in the first lines, for a message
  // For the user and the item: the ids are numbers, so a word such as NA marks a missing one.
  std::array<bool, 2> numeric_ids{};
  std::optional<char> item_separator;  // in lists, what joins the items within one field
  bool split_time = false;  // the time column has a date, and the next one the time of day
  DayOrder day_order = DayOrder::kUnknown;
  // A row has from `width` to `max_width` fields. If it has more than `full_width`, as many as the
  // header or else the usual row, then those past `width` are empty.
  size_t width = 0;
  size_t full_width = 0;
  size_t max_width = std::numeric_limits<size_t>::max();
  std::optional<MatrixSize> matrix;  // what a MatrixMarket file promises

  // Titles, comments and the header.
  size_t preamble_bytes = 0;
  uint64_t preamble_lines = 0;
  bool has_header = false;
  std::vector<std::string> column_names;  // those in a table's header
  // What the header calls the user and the item, in a table without ratings. Nothing else there
  // tells a second header from a row.
  std::string user_name;
  std::string item_name;
  // There is no header, and the first line is too short for a row.
  bool may_start_with_title = false;

  std::string description;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;

  bool has(Role role) const { return columns[role] != kAbsent; }
  bool uses(size_t column) const { return std::ranges::count(columns, column) > 0; }
  bool repeats_header(std::string_view user, std::string_view item) const {
    return user == user_name && item == item_name;
  }
  // For a message: the present choice of columns, but with the times in this one or left out.
  std::string columns_option(size_t time = kAbsent) const {
    std::string list = fmt::format("{},{}", columns[kUser] + 1, columns[kItem] + 1);
    if (has(kRating)) list += fmt::format(",{}", columns[kRating] + 1);
    if (time != kAbsent) list += fmt::format("{},{}", has(kRating) ? "" : ",-", time + 1);
    return option("columns", list);
  }
};

}  // namespace tilemf
