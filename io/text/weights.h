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

// The type's own weight, or else that of "*".
inline std::optional<float> weight_of(std::string_view type, const Weights& weights) {
  auto found = weights.find(type);
  if (found == weights.end()) found = weights.find("*");
  return found == weights.end() ? std::nullopt : std::optional(found->second + 0.0F);
}

// The distinct event types of some data, as many as a message can list.
class EventTypes {
 public:
  void add(std::string_view type);
  // As in "cart", "view".
  std::string listed() const;
  // The cause and the remedy for a type that has no weight.
  std::string explain_unlisted(std::string_view type) const;

 private:
  std::set<std::string, std::less<>> types_;
  bool has_more_ = false;
};

}  // namespace tilemf
