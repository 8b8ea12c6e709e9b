#include "io/store/store_of_columns.h"

#include <cmath>

#include <oneapi/tbb/parallel_for.h>

#include "core/cancellation.h"
#include "core/limits.h"
#include "io/source/encoding.h"
#include "io/store/build_store.h"
#include "io/store/id_dictionary.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

void require_id(std::string_view id, std::string_view side, size_t row) {
  if (id.empty())
    throw DataError("row {}: the {} id is empty; give one, or drop the row", row, side);
  if (id.size() > kMaxIdBytes || id.find('\0') != std::string_view::npos || !is_utf8(id)) {
    throw DataError("row {}: the {} id '{}' must be UTF-8 text of at most {} bytes, without NUL",
                    row, side, excerpt(id), kMaxIdBytes);
  }
}

void require_value(float value, size_t row) {
  if (std::abs(value) <= kMaxRatingMagnitude) return;
  throw DataError(
      "row {}: the rating {} is not a number from -{} to {}; correct it, or drop the row", row,
      value, kMaxRatingMagnitude, kMaxRatingMagnitude);
}

}  // namespace

Store store_of_columns(std::span<const std::string_view> users,
                       std::span<const std::string_view> items, std::span<const float> values,
                       std::span<const int64_t> times, std::optional<Duplicates> duplicates,
                       const Workspace& workspace) {
  const size_t size = users.size();
  if (items.size() != size || (!values.empty() && values.size() != size) ||
      (!times.empty() && times.size() != size)) {
    throw DataError("the columns differ in length: {} users, {} items, {} ratings and {} times",
                    size, items.size(), values.size(), times.size());
  }
  if (size == 0) throw DataError("the columns hold no ratings: give at least one");
  // In order, so that the error is that of the first bad row.
  constexpr size_t kBatchRows = 1 << 15;
  for (size_t row = 0; row < size; ++row) {
    if (row % kBatchRows == 0) throw_if_cancelled();
    require_id(users[row], "user", row);
    require_id(items[row], "item", row);
    if (!values.empty()) require_value(values[row], row);
  }

  IdDictionary user_numbers("the users");
  IdDictionary item_numbers("the items");
  RatingLog log(workspace);
  log.set_rule(ValueRule::of("the columns", !values.empty(), duplicates));
  tbb::parallel_for(size_t{0}, (size + kBatchRows - 1) / kBatchRows, [&](size_t batch) {
    throw_if_cancelled();
    std::vector<TextRow> rows;
    std::vector<Rating> ratings;
    for (size_t row = batch * kBatchRows; row < std::min(size, (batch + 1) * kBatchRows); ++row) {
      rows.push_back({users[row], items[row]});
      ratings.push_back(
          {.value = values.empty() ? 1 : values[row], .time = times.empty() ? 0 : times[row]});
    }
    user_numbers.number_all(rows, &TextRow::user, ratings, &Rating::user);
    item_numbers.number_all(rows, &TextRow::item, ratings, &Rating::item);
    log.append(batch, ratings, !times.empty());
  });
  return build_store(std::move(log), user_numbers.ids(), item_numbers.ids());
}

}  // namespace tilemf
