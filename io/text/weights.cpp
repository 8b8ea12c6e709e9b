#include "io/text/weights.h"

#include <cmath>

#include "core/error.h"
#include "core/limits.h"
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

std::string EventTypes::explain_unlisted(std::string_view type) const {
  EventTypes all = *this;
  all.add(type);
  return fmt::format(
      "the event type {} has no weight, and the column has {}; list each type in {}, or give \"*\" "
      "a weight for the rest, such as 0, or choose another column with {}",
      quote_for_message(type), all.listed(), option("weights"), option("columns"));
}

}  // namespace tilemf
