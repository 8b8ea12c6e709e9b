#include "apps/cli/flags/filter_flags.h"

#include "apps/cli/output/console.h"

namespace tilemf {

void FilterFlags::declare(Flags& flags) {
  flags.option("--min-ratings", "N", min_ratings_,
               "List only items with this many training ratings [from the data; 1 with --items]");
  flags.input("--items", "FILE", items_, "List only these items, one id a line");
  flags.input("--exclude", "FILE", exclude_, "Never list these items, one id a line");
}

ItemFilter FilterFlags::filter(const Model& model, const std::string& encoding) const {
  ItemFilter filter{min_ratings_};
  if (!items_.empty()) filter.items = read_ids(items_, encoding, model.item_ids());
  if (!exclude_.empty()) filter.exclude = read_ids(exclude_, encoding, model.item_ids());
  return filter;
}

void FilterFlags::log_candidates(uint32_t candidates, uint32_t min_ratings,
                                 const Model& model) const {
  const uint32_t items = model.item_ids().size();
  if (candidates == items) return;
  const std::string share = fmt::format("{} of {}", grouped(candidates), counted(items, "item"));
  if (min_ratings <= 1) return log_info("Listing " + share);
  log_info(fmt::format("Listing the {} with {} or more ratings; --min-ratings {} lists {}", share,
                       min_ratings, std::ranges::min(model.item_factors().counts) > 0 ? 1 : 0,
                       items_.empty() && exclude_.empty() ? "all" : "rarer ones too"));
}

std::vector<std::string> read_ids(const std::string& path, const std::string& encoding,
                                  const IdList& known) {
  return read_id_file(path, encoding, [&](std::string_view id) {
    for (uint32_t row = 0; row < known.size(); ++row) {
      if (known[row] == id) return true;
    }
    return false;
  });
}

}  // namespace tilemf
