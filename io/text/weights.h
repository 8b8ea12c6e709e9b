// The rules of the option `weights`, for text and for columns alike.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "tilemf/data.h"

namespace tilemf {

// Throws UsageError.
void validate_weights(const Weights& weights);

// The name in `weights` that equals the type if case is ignored, or else an empty one.
std::string_view name_ignoring_case(std::string_view type, const Weights& weights);

// The type's own weight, or else that of "*". A type that differs from a named one only by case has
// none, because that is likely to be a mistake.
inline std::optional<float> weight_of(std::string_view type, const Weights& weights) {
  auto found = weights.find(type);
  if (found == weights.end() && name_ignoring_case(type, weights).empty())
    found = weights.find("*");
  return found == weights.end() ? std::nullopt : std::optional(found->second + 0.0F);
}

// The distinct event types of some data, as many as a message can list.
class EventTypes {
 public:
  void add(std::string_view type);
  // As in "cart", "view".
  std::string listed() const;
  // The cause and the remedy for a type that has no weight.
  std::string explain_unlisted(std::string_view type, const Weights& weights) const;

  // These check that a type which `weights` names occurs in the data. The search is over at the
  // first such type, and is needless unless "*" stands beside named types.
  bool is_searching(const Weights& weights) const {
    return !has_named_ && weights.size() > 1 && weights.contains("*");
  }
  void search(std::string_view type, const Weights& weights);
  void merge(const EventTypes& other);
  // Throws DataError if the search has found only other types.
  void require_named(const std::string& source, const Weights& weights) const;

 private:
  std::set<std::string, std::less<>> types_;
  bool has_more_ = false;
  bool has_named_ = false;
};

}  // namespace tilemf
