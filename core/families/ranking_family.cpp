#include "core/families/ranking_family.h"

#include "core/model/feedback.h"

namespace tilemf {

Settings RankingFamily::choose_warm_settings(const ModelOptions& options, const Ratings& ratings,
                                             const Settings& old, bool small_update) const {
  // Or a model that is updated every night would come to take one epoch.
  constexpr uint32_t kEpochsToKeep = 8;
  // After a small update the old settings still suit, and they may have been tuned.
  ModelOptions kept = options;
  if (small_update) {
    for_each_setting(
        [&](const OptionInfo& info, const auto& own, auto& given) {
          const bool given_by_reg = options.reg && info.name.ends_with("_reg");
          if (!given && !given_by_reg && takes(info.name) && info.name != "epochs" &&
              info.name != "seed")
            given = own;
        },
        old, kept);
  }
  Settings settings = choose_settings(kept, ratings);
  if (small_update && !options.epochs)
    settings.epochs = (std::min(settings.epochs, std::max(old.epochs, kEpochsToKeep)) + 1) / 2;
  return settings;
}

Scoring RankingFamily::scoring(const Settings& /*settings*/, const RatingStats& /*stats*/) const {
  return {.min = -INFINITY, .max = INFINITY};
}

Settings RankingFamily::with_values(const ModelOptions& options, const Ratings& ratings) const {
  Settings settings = given_or_default(options);
  settings.values = options.values ? *options.values : guess_values(ratings);
  require_meaning(settings.values, ratings.stats);
  return settings;
}

}  // namespace tilemf
