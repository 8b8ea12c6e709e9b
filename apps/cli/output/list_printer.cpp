#include "apps/cli/output/list_printer.h"

#include "apps/cli/output/console.h"

namespace tilemf {

void ListFlags::declare(Flags& flags, std::string top_help) {
  flags.group("Lists");
  flags.option("--top", "N", top, std::move(top_help));
  flags.option("--min-ratings", "N", min_ratings,
               "List only items with this many training ratings [from the data]");
}

void log_candidates(uint32_t candidates, uint32_t min_ratings, const Model& model) {
  const uint32_t items = model.item_ids().size();
  if (candidates == items) return;
  log_info(fmt::format("Listing the {} of {} with {} or more ratings; --min-ratings 1 lists all",
                       grouped(candidates), counted(items, "item"), min_ratings));
}

void ListPrinter::declare(Flags& flags) {
  flags.option("--titles", "FILE", path_,
               "Add titles from movies.csv, movies.dat, u.item, or a MovieLens zip or folder");
}

void ListPrinter::prepare(const Model& model, const TextOptions& text) {
  model_ = &model;
  if (path_.empty()) return;
  const IdList& items = model.item_ids();
  const auto titles = read_titles(path_, text.encoding, text.escape);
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

void ListPrinter::print(std::span<const std::string_view> owners, uint32_t top,
                        const MakeLists& make, const Columns& columns, bool json) const {
  std::vector<std::string_view> header{columns.owner, "rank", columns.item, "score"};
  if (!path_.empty()) header.emplace_back("title");
  Table table = result_table(header, json);

  constexpr size_t kRowsAtOnce = size_t{1} << 20;
  constexpr size_t kRowsPerPart = size_t{1} << 12;
  const IdList& items = model_->item_ids();
  const size_t length = std::clamp<size_t>(top, 1, items.size());
  const size_t owners_at_once = std::max<size_t>(kRowsAtOnce / length, arena_threads());
  const size_t owners_per_part = kRowsPerPart / length + 1;
  uint32_t min_ratings = 0;
  for (size_t first = 0; first < owners.size(); first += owners_at_once) {
    const auto some = owners.subspan(first, std::min(owners_at_once, owners.size() - first));
    const Lists lists = make(some);
    min_ratings = lists.min_ratings;
    if (first == 0) log_candidates(lists.candidates, lists.min_ratings, *model_);
    table.add((some.size() - 1) / owners_per_part + 1, [&](size_t part, TableRows& rows) {
      const size_t end = std::min(some.size(), (part + 1) * owners_per_part);
      for (size_t owner = part * owners_per_part; owner < end; ++owner) {
        for (uint32_t place = 0; const auto& [item, score] : lists.rankings[owner]) {
          rows.id(some[owner]).number(++place).id(items[item]).number(score);
          if (!path_.empty()) rows.label(titles_[item]);
        }
      }
    });
  }
  table.finish({{"min_ratings", min_ratings}});
}

}  // namespace tilemf
