#include "apps/cli/output/json.h"

#include "apps/cli/output/console.h"

namespace tilemf {

void print_json(const Json& json) {
  // With ASCII only, no id or path can send a control code to a terminal.
  print(json.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n');
}

Json float_json(float value) { return std::stod(fmt::format("{}", value)); }

Json ratings_json(const DataSummary& data) {
  Json json{{"ratings", data.stats.ratings},
            {"users", data.users},
            {"items", data.items},
            {"mean", data.stats.mean},
            {"min", float_json(data.stats.min)},
            {"max", float_json(data.stats.max)},
            {"duplicates", data.stats.duplicates},
            {"has_values", data.stats.has_values}};
  if (!data.stats.has_values) json["pairs"] = data.stats.ratings;
  return json;
}

Json scores_json(const Scores& scores) {
  Json json = Json::object();
  for_each_column(scores, [&](const std::string& column, double value) { json[column] = value; });
  if (!scores.train.empty()) json.emplace("train_rmse", nullptr);
  json.emplace("valid_rmse", nullptr);
  json["metric"] = scores.valid.empty() ? Json() : Json(scores.valid.front().metric.name());
  json["valid_score"] = scores.valid.empty() ? Json() : Json(scores.valid.front().value);
  return json;
}

Json history_json(const History& history) {
  Json json = Json::array();
  for (const Scores& scores : history) {
    json.push_back({{"epoch", json.size() + 1}});
    json.back().update(scores_json(scores));
  }
  return json;
}

Json settings_json(const ModelOptions& settings, size_t epochs_run) {
  Json json;
  const Hyperparameters<std::type_identity_t> without_shorthands;
  for_each_option(
      [&]<class T>(const OptionInfo& info, const auto& value, const T& /*setting*/) {
        if (std::is_scalar_v<T> || info.name == "reg")
          json[std::string(info.name)] = or_null(value);
      },
      settings, without_shorthands);
  json["planned_epochs"] = json["epochs"];
  json["epochs"] = epochs_run;
  return json;
}

}  // namespace tilemf
