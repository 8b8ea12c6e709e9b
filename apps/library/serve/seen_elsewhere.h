#pragma once

#include <unordered_map>

#include "apps/library/serve/model.h"

namespace tilemf {

// Pairs that a caller wants left out of lists, besides those that the model knows.
class SeenElsewhere {
 public:
  // Keeps only the pairs of `users`, who must outlive this. A file's values are not read, and it
  // may be empty.
  SeenElsewhere(const Data& data, std::span<const std::string_view> users,
                const Model::State& state, Call& call);

  // Item rows, for one of those users.
  std::span<const uint32_t> of(std::string_view user) const { return items_.at(user); }

 private:
  std::unordered_map<std::string_view, std::vector<uint32_t>> items_;
};

}  // namespace tilemf
