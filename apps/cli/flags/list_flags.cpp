#include "apps/cli/flags/list_flags.h"

#include <algorithm>

#include "apps/cli/output/result_table.h"
#include "core/ranking/candidates.h"
#include "io/text/titles.h"

namespace tilemf {

void ListFlags::declare(Flags& flags, std::string top_help) {
  flags.group("Lists");
  flags.option("--top", "N", top, std::move(top_help));
  flags.option("--min-ratings", "N", min_ratings,
               "List only items with this many training ratings [from the data]");
}

void ListFlags::validate() const {
  if (top == 0) throw UsageError("--top 0: give at least 1");
}

std::vector<uint32_t> ListFlags::candidates(const Model& model) const {
  const uint32_t least = min_ratings.value_or(default_min_ratings(model, length()));
  std::vector<uint32_t> rows = candidate_items(model.items, least);
  if (rows.empty()) {
    throw DataError("--min-ratings {}: no item has that many; give at most {}", least,
                    std::ranges::max(model.items.counts));
  }
  if (rows.size() < model.items.rows()) {
    log_info(fmt::format("Listing the {} of {} with {} or more ratings; --min-ratings 1 lists all",
                         grouped(rows.size()), counted(model.items.rows(), "item"), least));
  }
  return rows;
}

void ListPrinter::declare(Flags& flags) {
  flags.option("--titles", "FILE", path_,
               "Add titles from movies.csv, movies.dat, u.item, or a MovieLens zip or folder");
}

void ListPrinter::prepare(const IdList& items, const std::string& encoding) {
  items_ = &items;
  if (path_.empty()) return;
  const auto titles = read_titles(path_, encoding);
  uint32_t missing = 0;
  for (uint32_t item = 0; item < items.size(); ++item) {
    const auto found = titles.find(std::string(items[item]));
    titles_.push_back(found == titles.end() ? "" : found->second);
    if (found == titles.end()) ++missing;
  }
  if (missing > 0) {
    log_warning(
        fmt::format("{}: no title for {} of the model's {}; check that it belongs to the "
                    "training ratings",
                    path_, grouped(missing), counted(items.size(), "item")));
  }
}

Table ListPrinter::table(std::string_view owner_column, std::string_view item_column,
                         bool json) const {
  std::vector<std::string_view> columns{owner_column, "rank", item_column, "score"};
  if (!path_.empty()) columns.emplace_back("title");
  return result_table(columns, json);
}

void ListPrinter::add(TableRows& rows, std::string_view owner, const Ranking& ranking) const {
  for (uint32_t rank = 0; const auto& [item, score] : ranking) {
    rows.id(owner).number(++rank).id((*items_)[item]).number(score);
    if (!path_.empty()) rows.label(titles_[item]);
  }
}

uint32_t row_of(const IdList& ids, std::string_view id, std::string_view noun,
                const std::string& model_path, std::string_view remedy) {
  for (uint32_t row = 0; row < ids.size(); ++row) {
    if (ids[row] == id) return row;
  }
  throw DataError(
      "{}: it has no {} '{}'; give an id as the training ratings spell it, such as '{}'{}",
      model_path, noun, id, ids[0], remedy);
}

}  // namespace tilemf
