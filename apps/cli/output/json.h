#pragma once

#include <optional>

#include <nlohmann/json.hpp>

#include "tilemf/data.h"
#include "tilemf/metric.h"
#include "tilemf/options.h"

namespace tilemf {

using Json = nlohmann::ordered_json;

void print_json(const Json& json);

template <class T>
Json or_null(const std::optional<T>& value) {
  if constexpr (std::is_enum_v<T>) {
    return value ? Json(name_of(*value)) : Json();
  } else {
    return value ? Json(*value) : Json();
  }
}

// The number as people write it: 0.1, where a plain conversion gives 0.10000000149.
Json float_json(float value);

// The keys of `convert`, and of `info` on ratings.
Json ratings_json(const DataSummary& data);

// A key for each column, such as "train_rmse". "valid_rmse" is there even if it is null.
Json scores_json(const Scores& scores);
Json history_json(const History& history);

// Settings that the model does not have are null.
Json settings_json(const ModelOptions& settings, size_t epochs_run);

}  // namespace tilemf
