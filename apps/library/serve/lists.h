#pragma once

#include "apps/library/serve/model.h"
#include "core/families/family.h"

namespace tilemf {

// Those whom a caller may ask lists for: a model's own users, or new ones who were folded into it.
struct Audience {
  const Factors& factors;
  const Events& events;     // as in TrainedModel, with these users' rows first
  std::string_view name;    // for a message
  std::string_view remedy;  // for an id that is not among them
  std::function<uint32_t(std::string_view)> find;  // an id's row in `events`, or kUnknownRow
  // Whether the vectors follow from ratings alone, so that a user without any gets the popular
  // items.
  bool needs_ratings = false;
};

Lists recommend_to(const Audience& audience, std::span<const std::string_view> users,
                   const Model::State& state, const ListOptions& options, Call& call);

}  // namespace tilemf
