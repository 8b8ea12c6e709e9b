#pragma once

#include "apps/library/serve/model.h"
#include "core/families/family.h"

namespace tilemf {

// Those whom a caller may ask lists for: a model's own users, or new ones who were folded into it.
struct Audience {
  const Factors& factors;
  std::string_view name;    // for a message
  std::string_view remedy;  // for an id that is not among them
  // The row of an id, or kUnknownRow. Threads call these at once.
  std::function<uint32_t(std::string_view)> find;
  std::function<std::array<std::span<const uint32_t>, 3>(uint32_t user)> left_out;
  std::function<std::vector<ItemRating>(uint32_t user)> ratings;
};

Lists recommend_to(const Audience& audience, std::span<const std::string_view> users,
                   const Model::State& state, const ListOptions& options, Call& call);

}  // namespace tilemf
