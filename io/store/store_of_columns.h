#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "io/store/store.h"
#include "io/store/workspace.h"

namespace tilemf {

// The store that a text table with these columns would give. `values` and `times` may be empty. It
// holds the rows to the parser's rules, and its errors count them from 0.
Store store_of_columns(std::span<const std::string_view> users,
                       std::span<const std::string_view> items, std::span<const float> values,
                       std::span<const int64_t> times, std::optional<Duplicates> duplicates,
                       const Workspace& workspace);

}  // namespace tilemf
