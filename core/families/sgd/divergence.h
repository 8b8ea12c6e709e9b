// What counts as divergence under SGD, and what to do about it. Family describes each function.
#pragma once

#include <optional>
#include <string>

#include "core/model/settings.h"
#include "tilemf/metric.h"

namespace tilemf::sgd {

bool has_blown_up(const History& history, const Settings& settings, const RatingStats& stats);

std::optional<Settings> safer_settings(Settings diverged, const Ratings& ratings);

std::string remedy_for_divergence(const Settings& settings, const Ratings& ratings);

}  // namespace tilemf::sgd
