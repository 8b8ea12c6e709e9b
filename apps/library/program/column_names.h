#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace tilemf {

// Returns for how many of user, item and rating these columns have a usual name.
size_t roles_named_by(std::span<const std::string> names);

}  // namespace tilemf
