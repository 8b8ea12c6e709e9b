#include "apps/library/train/old_model.h"

#include "apps/library/data/dataset.h"
#include "core/families/family.h"
#include "core/memory_need.h"
#include "core/model/feedback.h"
#include "core/wording.h"
#include "io/model/old_pairs.h"

namespace tilemf {

namespace {

void add_old_pairs(const Model::State& old, Store& ratings, const Data& data, Call& call) {
  const RatingStats fresh = ratings.stats;
  if (old.model.settings.values == Values::kCounts && fresh.min < 0) {
    throw DataError("{}: it has the value {}, but {} was trained on counts; check {}",
                    name_of(data), fresh.min, old.name, option("columns"));
  }
  const bool adds = adds_to_old_values(old.model, fresh, duplicates_of(data));
  ratings = with_old_pairs(old, ratings, adds, call.workspace());
  const uint64_t old_pairs = old.model.stats.ratings;
  if (const uint64_t both = old_pairs + fresh.ratings - ratings.size();
      adds && 2 * both > old_pairs) {
    call.warn(fmt::format(
        "{}: it repeats {} of the {} of {}, and their counts are added up; give {} only what is "
        "new, or train on all without it",
        name_of(data), grouped(both), counted(old_pairs, "pair"), old.name, option("warm_start")));
  }
}

}  // namespace

void adopt_shape(const Model::State& old, ModelOptions& options) {
  const auto adopt = [&](std::string_view name, auto& given, const auto& own) {
    if (given.value_or(own) != own) {
      throw DataError("{} has {}, and {} cannot change that: leave it out", old.name,
                      mention(name, own), option("warm_start"));
    }
    given = own;
  };
  const Settings& settings = old.model.settings;
  if (old.model.users.feature_map || old.model.items.feature_map) {
    throw DataError(
        "{} was trained with features, which {} cannot continue: train on all ratings without it",
        old.name, option("warm_start"));
  }
  adopt("model", options.model, settings.model);
  if (family_of(settings.model).has("link")) adopt("link", options.link, settings.link);
  if (family_of(settings.model).takes("loss")) {
    adopt("loss", options.loss, settings.loss);
    if (options.non_negative.value_or(settings.non_negative) != settings.non_negative) {
      throw DataError("{} was trained {} {}, and {} cannot change that: leave it out", old.name,
                      settings.non_negative ? "with" : "without", option("non_negative"),
                      option("warm_start"));
    }
    options.non_negative = settings.non_negative;
  }
  if (family_of(settings.model).takes("values")) adopt("values", options.values, settings.values);
  adopt("rank", options.rank, settings.rank);
}

WarmStart match_old_model(const Model::State& old, Store& ratings, const Data& data, Call& call) {
  old.check_unchanged();
  const bool ranks = family_of(old.model.settings.model).ranks();
  const DataSummary given = ratings.summary();
  const std::string source = name_of(data);
  if (ranks) add_old_pairs(old, ratings, data, call);
  require_memory_for("a warm start from", old.name, WarmStart::bytes_for(old, ratings),
                     call.memory());
  WarmStart start(old, ratings);
  old.check_unchanged();
  const uint32_t new_users = start.user_ids().size() - old.model.users.rows();
  const uint32_t new_items = start.item_ids().size() - old.model.items.rows();
  call.note(fmt::format("Starting from {}, and adding {} and {}", old.name,
                        counted(new_users, "new user"), counted(new_items, "new item")));
  if (new_users == given.users && new_items == given.items) {
    call.warn(fmt::format("{} knows none of these users and items: check the ids and {}", old.name,
                          option("columns")));
  }
  if (given.stats.has_values && std::isfinite(lowest_liked(old.model.settings, old.model.stats))) {
    warn_if_off_scale(given.stats, old.model.stats, source, call);
  }
  if (ranks) return start;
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
