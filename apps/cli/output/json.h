#pragma once

#include <optional>

#include <nlohmann/json.hpp>

#include "core/model/model.h"

namespace tilemf {

using Json = nlohmann::ordered_json;

void print_json(const Json& json);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

// The number as people write it: 0.1, where a plain conversion gives 0.10000000149.
Json float_json(float value);

// The keys of `convert`, and of `info` on ratings.
Json ratings_json(const RatingStats& stats, uint32_t users, uint32_t items);

Json history_json(const std::vector<EpochErrors>& epochs);

// Steps and penalties that the model does not have are null.
Json settings_json(const Settings& settings, size_t epochs_run);

// A model's settings, the size and range of its training ratings, and its history.
Json model_json(const Model& model);

}  // namespace tilemf
