#include "apps/library/serve/item_choice.h"

#include <algorithm>

#include "apps/library/serve/model.h"
#include "core/ranking/candidates.h"
#include "core/wording.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

// Gives the rows of these ids this mark.
void mark_items(const std::vector<std::string>& ids, std::string_view option_name, bool mark,
                const Model::State& state, std::vector<bool>& marks, Call& call) {
  const IdIndex& index = state.item_index();
  std::vector<std::string_view> unknown;
  for (const std::string& id : ids) {
    if (const uint32_t row = index.find(id); row != kUnknownRow) {
      marks[row] = mark;
    } else if (!is_in_matrix(state.model.items.ids, id)) {
      unknown.push_back(id);
    }
  }
  if (unknown.empty()) return;
  call.warn(fmt::format("{}: {} lacks {} of the {} given, such as {}; its own ids look like {}",
                        option(option_name), state.name, grouped(unknown.size()),
                        counted(ids.size(), "item"), quote_for_message(unknown.front()),
                        quote_for_message(state.model.items.ids[0])));
}

}  // namespace

ItemChoice ItemChoice::of(const ItemFilter& filter, const Model::State& state, Call& call) {
  const Factorization& model = state.model;
  ItemChoice choice{filter.min_ratings ? *filter.min_ratings
                    : filter.items     ? least_min_ratings(model.items)
                                       : state.usual_min_ratings()};
  if (!filter.items && filter.exclude.empty()) return choice;

  choice.allowed.assign(model.items.rows(), !filter.items);
  if (filter.items) mark_items(*filter.items, "items", true, state, choice.allowed, call);
  const bool had_some = !choice.allows_none();
  mark_items(filter.exclude, "exclude", false, state, choice.allowed, call);
  if (had_some && choice.allows_none()) call.warn(option("exclude") + " leaves no item to list");
  return choice;
}

bool ItemChoice::allows_none() const {
  return !allowed.empty() && std::find(allowed.begin(), allowed.end(), true) == allowed.end();
}

std::vector<uint32_t> ItemChoice::candidates(const Factors& items) const {
  std::vector<uint32_t> rows = candidate_items(items, min_ratings, allowed);
  if (!rows.empty() || allows_none()) return rows;
  throw DataError("{}: no item{} has that many; give at most {}",
                  option("min_ratings", min_ratings), allowed.empty() ? "" : " that is left",
                  items.counts[candidate_items(items, 0, allowed).front()]);
}

void validate_top(uint32_t top) {
  if (top == 0) throw UsageError("{}: give at least 1", option("top", 0));
}

}  // namespace tilemf
