#include "apps/library/train/old_model.h"

#include "core/memory_need.h"
#include "core/wording.h"

namespace tilemf {

void adopt_shape(const Model::State& old, ModelOptions& options) {
  const auto adopt = [&](std::string_view name, auto& given, const auto& own) {
    if (given.value_or(own) != own) {
      throw DataError("{} has {}, and {} cannot change that: leave it out", old.name,
                      mention(name, own), option("warm_start"));
    }
    given = own;
  };
  const Settings& settings = old.model.settings;
  adopt("model", options.model, settings.model);
  adopt("link", options.link, settings.link);
  adopt("rank", options.rank, settings.rank);
}

WarmStart match_old_model(const Model::State& old, const Ratings& ratings,
                          const std::string& source, Call& call) {
  require_memory_for("a warm start from", old.name, WarmStart::bytes_for(old, ratings),
                     call.memory());
  WarmStart start(old, ratings);
  old.check_unchanged();
  const uint32_t new_users = start.user_ids().size() - old.model.users.rows();
  const uint32_t new_items = start.item_ids().size() - old.model.items.rows();
  call.note(fmt::format("Starting from {}, and adding {} and {}", old.name,
                        counted(new_users, "new user"), counted(new_items, "new item")));
  if (new_users == ratings.users.rows() && new_items == ratings.items.rows()) {
    call.warn(fmt::format("{} knows none of these users and items: check the ids and {}", old.name,
                          option("columns")));
  }
  warn_if_off_scale(ratings.stats, old.model.stats, source, call);
  const RatingStats& kept = start.stats();
  if (ratings.stats.min < kept.min || ratings.stats.max > kept.max) {
    call.warn(fmt::format(
        "under {}, {} cannot predict outside {} to {}: for a wider range, train without {}",
        mention("link", old.model.scoring.link), old.name, kept.min, kept.max,
        option("warm_start")));
  }
  // People do rate a few items again.
  constexpr uint64_t kRatingsPerRepeat = 10;
  if (start.overlap() * kRatingsPerRepeat > ratings.size()) {
    call.warn(
        fmt::format("{}: {} of its {} are of pairs that {} was trained on, and fitting them again "
                    "overfits more each time; give {} only the ratings that are new, or train on "
                    "all without it",
                    source, grouped(start.overlap()), counted(ratings.size(), "rating"), old.name,
                    option("warm_start")));
  }
  return start;
}

}  // namespace tilemf
