#include <algorithm>

#include "io/text/detect_layout.h"
#include "io/text/header.h"
#include "io/text/row.h"

namespace tilemf {
namespace {

bool names_only_ids_and_times(const Record& header) {
  const std::vector<size_t> users = columns_named_for(kUser, header);
  const std::vector<size_t> items = columns_named_for(kItem, header);
  if (users.empty() || items.empty()) return false;
  for (size_t column = 0; column < header.fields.size(); ++column) {
    const Field& name = header.fields[column];
    if (column == users.front() || column == items.front() || name.text.empty()) continue;
    if (!names_time(name) && !names_event_time(name)) return false;
  }
  return true;
}

template <class Test>
bool holds_for_most_rows(const TableStart& start, const Test& test) {
  const std::vector<Record> rows = start.first_row().sample(start.dialect, kSampleRows);
  return 2 * std::ranges::count_if(rows, test) > std::ssize(rows);
}

bool has_third_number(const Record& row) {
  return row.fields.size() > kRating && is_number(row.fields[kRating]);
}

// Goes through all the text at hand, since the ratings may be missing from the first rows only.
bool has_any_rating(const TableStart& start) {
  Record row;
  for (Head at = start.first_row(); !at.at_end(); at = at.after(row)) {
    row = at.record(start.dialect);
    if (has_third_number(row)) return true;
  }
  return false;
}

}  // namespace

bool lacks_ratings(const Head& head, const TableStart& as_ratings, const Request& request) {
  if (as_ratings.header) return names_only_ids_and_times(*as_ratings.header);
  if (holds_for_most_rows(as_ratings, has_third_number)) return false;
  const TableStart as_pairs = find_table_start(head, request.for_interactions());
  if (as_pairs.header && as_pairs.header->filled_width() > 2) {
    return names_only_ids_and_times(*as_pairs.header);
  }
  return holds_for_most_rows(as_pairs, [](const Record& row) { return row.filled_width() == 2; }) &&
         !has_any_rating(as_pairs);
}

}  // namespace tilemf
