#include "io/text/weights.h"

#include <cmath>

#include "core/error.h"
#include "core/limits.h"
#include "io/source/ascii.h"
#include "io/text/values.h"

namespace tilemf {

void validate_weights(const Weights& weights) {
  for (const auto& [type, weight] : weights) {
    if (type.empty()) throw UsageError("{}: give each weight an event type", option("weights"));
    if (std::abs(weight) <= kMaxRatingMagnitude) continue;
    throw UsageError("{}: give {} a number from -{} to {}", option("weights"),
                     quote_for_message(type), kMaxRatingMagnitude, kMaxRatingMagnitude);
  }
}

std::string_view name_ignoring_case(std::string_view type, const Weights& weights) {
  for (const auto& [name, weight] : weights) {
    if (name.size() == type.size() && lower_case(name) == lower_case(type)) return name;
  }
  return {};
}

void EventTypes::add(std::string_view type) {
  constexpr size_t kMostListed = 20;
  if (type.empty() || types_.contains(type)) return;
  has_more_ = types_.size() == kMostListed;
  if (!has_more_) types_.emplace(type);
}

std::string EventTypes::listed() const {
  std::string list;
  for (const std::string& type : types_) {
    list += (list.empty() ? "" : ", ") + quote_for_message(type);
  }
  return has_more_ ? list + " and more" : list;
}

void EventTypes::search(std::string_view type, const Weights& weights) {
  add(type);
  has_named_ |= weights.contains(type);
}

void EventTypes::merge(const EventTypes& other) {
  for (const std::string& type : other.types_) add(type);
  has_more_ |= other.has_more_;
  has_named_ |= other.has_named_;
}

void EventTypes::require_named(const std::string& source, const Weights& weights) const {
  if (!is_searching(weights) || types_.empty()) return;
  throw DataError(
      "{}: no event type that {} names occurs, and the column has {}; name at least one of those, "
      "or choose another column with {}",
      source, option("weights"), listed(), option("columns"));
}

std::string EventTypes::explain_unlisted(std::string_view type, const Weights& weights) const {
  EventTypes all = *this;
  all.add(type);
  if (const std::string_view name = name_ignoring_case(type, weights); !name.empty()) {
    return fmt::format(
        "the event type {} differs from {} only by case, and the column has {}; list each type in "
        "{} as the data spells it",
        quote_for_message(type), quote_for_message(name), all.listed(), option("weights"));
  }
  return fmt::format(
      "the event type {} has no weight, and the column has {}; list each type in {}, or give \"*\" "
      "a weight for the rest, such as 0, or choose another column with {}",
      quote_for_message(type), all.listed(), option("weights"), option("columns"));
}

}  // namespace tilemf
