// Plain data that goes into the library and comes out of it.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tilemf/api.h"

namespace tilemf {

// The row of an id that is not in a list.
inline constexpr uint32_t kUnknownRow = UINT32_MAX;

// What the caller's ids were before they became text, for a front end to give them back that way.
struct IdForm {
  // Some are digits that were given as text, and so are no integers.
  bool digits_are_text = false;
  // They number the rows, or the columns, of a matrix that has this many. Those that are not in the
  // list were empty.
  uint32_t matrix_size = 0;

  bool operator==(const IdForm&) const = default;
};

// The user's own ids, by row. Id r is text[bounds[r], bounds[r + 1]).
struct IdList {
  std::vector<uint64_t> bounds{0};
  std::string text;
  IdForm form{};

  uint32_t size() const { return static_cast<uint32_t>(bounds.size() - 1); }
  std::string_view operator[](uint32_t row) const {
    return {text.data() + bounds[row], bounds[row + 1] - bounds[row]};
  }
  void push_back(std::string_view id) {
    text += id;
    bounds.push_back(text.size());
  }
  bool operator==(const IdList&) const = default;
};

// All rows, by id: whole numbers first and by value, then other ids by their bytes.
TILEMF_API std::vector<uint32_t> rows_by_id(const IdList& ids);

// What the values of a table are: grades such as stars, or amounts such as plays and purchases.
enum class ValueKind : uint8_t { kUnknown, kRatings, kCounts };

// A scale of stars has at most this many steps above its lowest.
inline constexpr int kMostStarSteps = 10;

struct RatingStats {
  uint64_t ratings = 0;
  uint64_t duplicates = 0;  // lines that repeat a pair
  double mean = 0;
  double deviation = 0;
  float min = 0;
  float max = 0;
  // False for bare interactions. Each pair's value is then the number of lines that it had.
  bool has_values = true;
  bool duplicates_summed = false;  // there were duplicates, and they were added up, not dropped
  ValueKind named_kind = ValueKind::kUnknown;  // as the name of the column, or weights, declare it
  ValueKind kind = ValueKind::kUnknown;        // as that and the distribution of the values show it

  // A name for the column of values, under which they are read back as the same kind.
  std::string_view column_name() const {
    if (!has_values || named_kind == ValueKind::kCounts) return "count";
    const bool could_be_stars = min < max && max - min <= kMostStarSteps && !duplicates_summed;
    return could_be_stars && kind == ValueKind::kCounts && named_kind == ValueKind::kUnknown
               ? "value"
               : "rating";
  }
};

struct DataSummary {
  RatingStats stats;
  uint32_t users = 0;
  uint32_t items = 0;
};

struct ScoredItem {
  uint32_t item = 0;  // its row
  float score = 0;
};

// Best first.
using Ranking = std::vector<ScoredItem>;

// What a line of text holds: one pair; a user and any number of items; or, as in the Netflix
// Prize's files, a user's rating of the item that an "ITEM:" line above it names.
enum class TextLayout : uint8_t { kTable, kLists, kNetflix };

constexpr std::array<std::string_view, 3> names_of(TextLayout /*unused*/) {
  return {"table", "lists", "netflix"};
}

// What the value of a repeated pair becomes. Its time is the latest in either case.
enum class Duplicates : uint8_t { kLatest, kSum };

constexpr std::array<std::string_view, 2> names_of(Duplicates /*unused*/) {
  return {"latest", "sum"};
}

// An id is an integer, or UTF-8 text of 1 to 1,024 bytes. 7 and "7" are the same id.
using IdColumn = std::variant<std::span<const std::string_view>, std::span<const int64_t>,
                              std::span<const uint64_t>>;

// What a line of each event type counts as. The type "*" stands for all that are not listed.
using Weights = std::map<std::string, float, std::less<>>;

// Ratings that are already in memory, one a row.
struct RatingColumns {
  IdColumn users;
  IdColumn items;
  std::span<const float> values{};             // empty for interactions, of which each row counts 1
  std::span<const int64_t> times{};            // in any one unit, rounded down; may be empty
  std::span<const uint32_t> time_fractions{};  // the rest, in billionths of the unit; may be empty
  IdColumn types{};  // event types, which with ColumnOptions::weights take the place of `values`
};

// Gives a table's next rows, or nothing at its end. They must stay valid until it is called again.
// All batches have the same columns, of the same types.
using NextBatch = std::function<std::optional<RatingColumns>()>;

struct ColumnOptions {
  std::string name = "the ratings";        // for messages
  std::optional<Duplicates> duplicates{};  // by default the latest rating, or the sum of counts
  std::array<uint32_t, 2> matrix_shape{};  // where the ids number the rows and columns of one
  ValueKind kind = ValueKind::kUnknown;    // counts are summed, and get a ranking model by default
  Weights weights{};
};

// A column of a table of features. Its cells are as in a file, and an empty one is a missing value.
struct NamedColumn {
  std::string name;
  std::vector<std::string> cells;
};

// How to read a text table. An empty text leaves the matter to the file.
struct TextOptions {
  std::string columns{};
  std::string delimiter{};
  std::string encoding{};
  std::string escape{};  // "backslash"; otherwise only a doubled quote is an escape
  TextLayout layout = TextLayout::kTable;
  std::optional<Duplicates> duplicates{};  // by default the latest rating, or the sum of counts
  bool skip_bad_lines = false;
  // The text behind one batch. No result depends on it.
  size_t chunk_bytes = size_t{512} << 10;
  Weights weights{};  // if there are any, the rating column holds event types
};

}  // namespace tilemf
