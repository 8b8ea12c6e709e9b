#include <cmath>
#include <map>
#include <unordered_map>

#include "core/limits.h"
#include "core/number.h"
#include "core/wording.h"
#include "io/features/feature_table.h"
#include "io/source/ascii.h"
#include "io/text/head.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

using FeatureColumn = FeatureTable::Column;

template <class Visit>
void for_each_category(std::string_view cell, const Visit& visit) {
  for (size_t begin = 0; begin < cell.size();) {
    const size_t end = std::min(cell.find('|', begin), cell.size());
    const std::string_view category = trim(cell.substr(begin, end - begin));
    if (!category.empty() && category.size() <= kMaxIdBytes) visit(category);
    begin = end + 1;
  }
}

// In a column of numbers, these mean a missing value too.
bool is_missing(std::string_view cell) {
  return cell.empty() || is_one_of(lower_case(cell), "na n/a #n/a nan null none \\n ? -");
}

std::optional<float> number_in(std::string_view cell, ColumnKind kind, const FeatureTable& table) {
  if (kind == ColumnKind::kNumber) return parse_rating(cell, table.decimal_commas);
  constexpr size_t kYearBytes = std::string_view("(1995)").size();
  cell = trim(cell);
  if (cell.size() < kYearBytes) return std::nullopt;
  cell.remove_prefix(cell.size() - kYearBytes);
  const auto year = parse_number<uint16_t>(cell.substr(1, 4));
  return year && cell.front() == '(' && cell.back() == ')' ? std::optional<float>(*year)
                                                           : std::nullopt;
}

std::vector<float> numbers_in(const FeatureColumn& column, ColumnKind kind,
                              const FeatureTable& table) {
  std::vector<float> numbers;
  for (uint32_t line = 0; line < column.cells.size(); ++line) {
    if (const auto number = number_in(column.cells[line], kind, table)) numbers.push_back(*number);
  }
  return numbers;
}

// Each value where they are few, as codes for categories are. Otherwise quantiles.
std::vector<std::string> knots_of(std::vector<float> numbers) {
  constexpr size_t kMostCodes = 32;
  constexpr size_t kQuantiles = 8;
  std::ranges::sort(numbers);
  std::vector<float> knots = numbers;
  knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  if (knots.size() > kMostCodes) {
    knots.resize(kQuantiles + 1);
    for (size_t at = 0; at <= kQuantiles; ++at)
      knots[at] = numbers[at * (numbers.size() - 1) / kQuantiles];
    knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
  }
  std::vector<std::string> keys(knots.size());
  std::ranges::transform(knots, keys.begin(), [](float knot) { return fmt::to_string(knot); });
  return keys;
}

// Numbers are then the codes of categories.
bool has_several_values_a_row(const FeatureColumn& column, const FeatureTable& table) {
  std::vector<std::string_view> values(table.ids.size());
  for (uint32_t line = 0; line < column.cells.size(); ++line) {
    const std::string_view cell = column.cells[line];
    if (is_missing(cell)) continue;
    const std::string_view earlier = std::exchange(values[table.row_of_line[line]], cell);
    if (cell.find('|') != std::string_view::npos || (!earlier.empty() && earlier != cell))
      return true;
  }
  return false;
}

struct ColumnPlan {
  ColumnKind kind;
  std::vector<std::string> keys;  // none for a column that is left out
  std::string summary;
};

ColumnPlan plan_column(const FeatureColumn& column, const FeatureTable& table) {
  size_t filled = 0;
  for (uint32_t line = 0; line < column.cells.size(); ++line)
    filled += is_missing(column.cells[line]) ? 0 : 1;
  if (filled == 0) return {{}, {}, "left out, because it is empty"};
  const std::vector<float> numbers = numbers_in(column, ColumnKind::kNumber, table);
  const auto as_numbers = [&] {
    std::vector<std::string> knots = knots_of(numbers);
    std::string summary = fmt::format("numbers from {} to {}", knots.front(), knots.back());
    return ColumnPlan{ColumnKind::kNumber, std::move(knots), std::move(summary)};
  };
  // A few stray cells do not make categories of numbers.
  constexpr size_t kCellsPerStray = 10;
  const bool has_lists = has_several_values_a_row(column, table);
  if (!has_lists && (filled - numbers.size()) * kCellsPerStray <= filled) return as_numbers();

  // Each has a row, and whether it has another.
  std::map<std::string_view, std::pair<uint32_t, bool>> categories;
  for (uint32_t line = 0; line < column.cells.size(); ++line) {
    throw_if_cancelled();
    for_each_category(column.cells[line], [&](std::string_view category) {
      auto& [row, is_shared] =
          categories.try_emplace(category, table.row_of_line[line], false).first->second;
      is_shared |= row != table.row_of_line[line];
    });
  }
  size_t sharing = 0;
  for (uint32_t line = 0; line < column.cells.size(); ++line) {
    bool shares = false;
    for_each_category(column.cells[line],
                      [&](std::string_view category) { shares |= categories[category].second; });
    sharing += shares ? 1 : 0;
  }
  // A few titles repeat by chance.
  constexpr size_t kCellsPerShared = 10;
  if (sharing * kCellsPerShared < filled) {
    if (!has_lists && 2 * numbers.size() > filled) return as_numbers();
    std::vector years = numbers_in(column, ColumnKind::kYear, table);
    if (2 * years.size() <= filled)
      return {{}, {}, "left out, because it is unique to each row, or nearly so"};
    return {ColumnKind::kYear, knots_of(std::move(years)),
            "unique to each row, so only the year at its end is used"};
  }
  // A category of one row says nothing about another.
  ColumnPlan plan{ColumnKind::kCategories, {}, {}};
  for (const auto& [category, use] : categories) {
    if (use.second) plan.keys.emplace_back(category);
  }
  plan.summary = fmt::format("{} categories", grouped(plan.keys.size()));
  if (const size_t rare = categories.size() - plan.keys.size(); rare > 0) {
    plan.summary += fmt::format(", besides {} that only one row has", grouped(rare));
  }
  return plan;
}

using EntriesByRow = std::vector<std::vector<FeatureEntry>>;

// For a message.
std::string cell_at(uint32_t line, const FeatureColumn& column, const FeatureTable& table) {
  return fmt::format("{}: {} {}: {} in the column {}", printable(table.source), table.line_noun,
                     table.line_numbers[line], quote_for_message(column.cells[line]),
                     quote_for_message(column.name));
}

// The lines whose cell in one column had to be taken as missing.
using LostLines = std::vector<uint32_t>;

// A row's categories in one column make a vector of length 1.
LostLines add_categories(const FeatureColumn& column, const FeatureTable& table, const IdList& keys,
                         uint32_t first, uint32_t end, EntriesByRow& rows) {
  std::unordered_map<std::string_view, uint32_t> features;
  for (uint32_t feature = first; feature < end; ++feature) features.emplace(keys[feature], feature);
  std::vector<std::pair<uint32_t, uint32_t>> pairs;
  for (uint32_t line = 0; line < column.cells.size(); ++line) {
    for_each_category(column.cells[line], [&](std::string_view category) {
      const auto found = features.find(category);
      if (found != features.end()) pairs.emplace_back(table.row_of_line[line], found->second);
    });
  }
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  std::vector<uint32_t> counts(rows.size());
  for (const auto& [row, feature] : pairs) ++counts[row];
  for (const auto& [row, feature] : pairs) {
    rows[row].push_back({feature, 1 / std::sqrt(static_cast<float>(counts[row]))});
  }
  LostLines lost;
  for (uint32_t line = 0; line < column.cells.size(); ++line) {
    if (counts[table.row_of_line[line]] == 0 && !is_missing(column.cells[line]))
      lost.push_back(line);
  }
  return lost;
}

LostLines add_numbers(const FeatureColumn& column, ColumnKind kind, const FeatureTable& table,
                      const IdList& keys, uint32_t first, uint32_t end, EntriesByRow& rows) {
  std::vector<double> knots(end - first);
  for (uint32_t at = first; at < end; ++at)
    knots[at - first] = parse_number<float>(keys[at]).value();
  std::vector<std::optional<float>> given(rows.size());
  LostLines lost;
  for (uint32_t line = 0; line < column.cells.size(); ++line) {
    const std::string_view cell = column.cells[line];
    const std::optional<float> number = number_in(cell, kind, table);
    if (!number && kind == ColumnKind::kNumber && !is_missing(cell)) lost.push_back(line);
    const uint32_t row = table.row_of_line[line];
    if (!number || given[row] == number) continue;
    if (given[row]) {
      throw DataError("{} differs from an earlier line of the same id; give each id one number",
                      cell_at(line, column, table));
    }
    given[row] = number;
    const double within = std::clamp<double>(*number, knots.front(), knots.back());
    const auto above =
        static_cast<uint32_t>(std::ranges::lower_bound(knots, within) - knots.begin());
    const double share =
        above == 0 ? 1 : (within - knots[above - 1]) / (knots[above] - knots[above - 1]);
    if (share < 1) rows[row].push_back({first + above - 1, static_cast<float>(1 - share)});
    rows[row].push_back({first + above, static_cast<float>(share)});
  }
  return lost;
}

}  // namespace

FeatureEncoding choose_encoding(const FeatureTable& table, std::vector<std::string>& summary) {
  FeatureEncoding encoding;
  for (const FeatureColumn& column : table.columns) {
    const ColumnPlan plan = plan_column(column, table);
    summary.push_back(fmt::format("{}: {}", excerpt(column.name), plan.summary));
    if (plan.keys.empty()) continue;
    encoding.columns.push_back(column.name);
    encoding.kinds.push_back(plan.kind);
    for (const std::string& key : plan.keys) encoding.keys.push_back(key);
    encoding.ends.push_back(encoding.size());
  }
  if (encoding.size() > 0) return encoding;
  throw DataError(
      "{}: no column has numbers, or categories that rows share ({}); separate several categories "
      "with |",
      table.source, fmt::join(std::span(summary).first(std::min<size_t>(summary.size(), 5)), "; "));
}

FeatureRows encode_features(const FeatureTable& table,
                            std::shared_ptr<const FeatureEncoding> encoding,
                            const IdIndex* trained) {
  EntriesByRow rows(table.ids.size());
  std::vector<std::string> warnings;
  for (uint32_t at = 0; at < encoding->columns.size(); ++at) {
    throw_if_cancelled();
    const auto column =
        std::ranges::find(table.columns, encoding->columns[at], &FeatureColumn::name);
    if (column == table.columns.end()) {
      throw DataError(
          "{}: it lacks the column {}, which the model was trained with; give it a column of "
          "that name, in a header",
          table.source, quote_for_message(encoding->columns[at]));
    }
    const uint32_t first = encoding->first_of(at);
    const uint32_t end = encoding->ends[at];
    const bool has_categories = encoding->kinds[at] == ColumnKind::kCategories;
    LostLines lost =
        has_categories
            ? add_categories(*column, table, encoding->keys, first, end, rows)
            : add_numbers(*column, encoding->kinds[at], table, encoding->keys, first, end, rows);
    // In training, the summary has counted the rare categories. Afterwards only new rows matter.
    std::erase_if(lost, [&](uint32_t line) {
      if (trained == nullptr) return has_categories;
      return trained->find(table.ids[table.row_of_line[line]]) != kUnknownRow;
    });
    if (lost.empty()) continue;
    warnings.push_back(fmt::format(
        "{} is {}, and counts as missing ({} in all); {}", cell_at(lost.front(), *column, table),
        has_categories ? "no category of the model's" : "not a number",
        counted(lost.size(), "cell"),
        has_categories ? "its own look like " + quote_for_message(encoding->keys[first])
                       : "correct it, or leave it empty"));
  }
  std::vector<uint32_t> counts(rows.size());
  std::ranges::transform(rows, counts.begin(),
                         [](const auto& row) { return static_cast<uint32_t>(row.size()); });
  SparseRows<FeatureEntry> entries(counts);
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const FeatureEntry& entry : rows[row]) entries.push_back(row, entry);
  }
  return {std::move(encoding), table.ids, std::move(entries), table.source, std::move(warnings)};
}

}  // namespace tilemf
