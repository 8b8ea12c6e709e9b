#include "apps/training/old_model.h"

#include <algorithm>

#include "apps/cli/output/console.h"

namespace tilemf {

void OldModel::complete(TrainOptions& options, const Flags& flags) const {
  const Settings& old = model().settings;
  const auto take = [&](const std::string& flag, auto& value, const auto& own, const auto& shown) {
    if (flags.given(flag) && value != own) {
      throw DataError("{} has {} {}, and --warm-start cannot change that: leave the flag out",
                      path_, flag, shown);
    }
    value = own;
  };
  take("--model", options.model, old.model, name_of(old.model));
  take("--link", options.link, old.link, name_of(old.link));
  take("--rank", options.rank, old.rank, old.rank);
}

const WarmStart& OldModel::match(const TrainingData& data) {
  const Model& old = model();
  const Ratings& ratings = data.train();
  const WarmStart& start = start_.emplace(old, file_.rated, ratings);
  if (data.valid() != nullptr)
    valid_.emplace(data.valid()->ratings(), start.user_ids(), start.item_ids());

  const uint32_t new_users = start.user_ids().size() - old.users.rows();
  const uint32_t new_items = start.item_ids().size() - old.items.rows();
  log_info(fmt::format("Starting from {}, and adding {} and {}", path_,
                       counted(new_users, "new user"), counted(new_items, "new item")));
  if (new_users == ratings.users.rows() && new_items == ratings.items.rows()) {
    log_warning(
        fmt::format("{} knows none of these users and items: check the ids and --columns", path_));
  }
  if (ratings.stats.min < old.stats.min || ratings.stats.max > old.stats.max) {
    log_warning(fmt::format("{} was trained on ratings from {} to {}, and these go from {} to {}",
                            path_, old.stats.min, old.stats.max, ratings.stats.min,
                            ratings.stats.max));
  }
  return start;
}

Settings OldModel::settings_for(const TrainOptions& options, const Ratings& ratings) const {
  if (options.model == ModelKind::kBpmf) return choose_settings(options, ratings);
  // The factors have grown already: a full run more would overfit, and so would the long steps of a
  // short run.
  constexpr uint32_t kEpochs = 10;
  TrainOptions full_run = options;
  full_run.epochs.reset();
  Settings settings = choose_settings(full_run, ratings);
  settings.epochs = options.epochs.value_or(kEpochs);

  // The rules would take a small update for sparse data.
  if (!start_ || !start_->mostly_absent()) return settings;
  const Settings& old = model().settings;
  if (!options.lr) settings.lr = std::min(settings.lr, old.lr);
  if (!options.reg && !options.sigma && !options.sigma_user && !options.sigma_item) {
    settings.user_reg = old.user_reg;
    settings.item_reg = old.item_reg;
  }
  return settings;
}

}  // namespace tilemf
