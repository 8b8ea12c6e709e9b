#include "apps/cli/output/json.h"

#include <fmt/format.h>

#include "apps/cli/output/console.h"
#include "io/model/settings_json.h"

namespace tilemf {

void print_json(const Json& json) {
  // With ASCII only, no id or path can send a control code to a terminal.
  print(json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n');
}

Json float_json(float value) { return std::stod(fmt::format("{}", value)); }

Json ratings_json(const RatingStats& stats, uint32_t users, uint32_t items) {
  return {{"ratings", stats.ratings},
          {"users", users},
          {"items", items},
          {"mean", stats.mean},
          {"min", float_json(stats.min)},
          {"max", float_json(stats.max)},
          {"duplicates", stats.duplicates}};
}

Json history_json(const std::vector<EpochErrors>& epochs) {
  Json history = Json::array();
  for (const EpochErrors& errors : epochs) {
    history.push_back({{"epoch", history.size() + 1},
                       {"train_rmse", errors.train_rmse},
                       {"valid_rmse", or_null(errors.valid_rmse)}});
  }
  return history;
}

Json settings_json(const Settings& settings, size_t epochs_run) {
  Json json = Json::parse(settings_to_json(settings));
  json["epochs"] = epochs_run;
  json["planned_epochs"] = settings.epochs;
  json["reg"] = settings.user_reg == settings.item_reg ? Json(settings.user_reg) : Json();
  if (settings.model != ModelKind::kBiased) {
    for (const char* key : {"bias_lr", "bias_reg"}) json[key] = nullptr;
  }
  if (settings.model == ModelKind::kBpmf) {
    for (const char* key : {"lr", "lr_decay", "reg", "user_reg", "item_reg"}) json[key] = nullptr;
  }
  return json;
}

Json model_json(const Model& model) {
  Json json = settings_json(model.settings, model.history.size());
  json.update(ratings_json(model.stats, model.users.rows(), model.items.rows()));
  json["valid_rmse"] = model.history.empty() ? Json() : or_null(model.history.back().valid_rmse);
  json["history"] = history_json(model.history);
  return json;
}

}  // namespace tilemf
