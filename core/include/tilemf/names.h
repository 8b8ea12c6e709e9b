// An enum that flags, keywords and files spell has an overload of names_of(), in the enum's order.
#pragma once

#include <optional>
#include <string_view>

namespace tilemf {

template <class Enum>
constexpr std::string_view name_of(Enum value) {
  return names_of(value)[static_cast<size_t>(value)];
}

template <class Enum>
constexpr std::optional<Enum> value_named(std::string_view name) {
  const auto names = names_of(Enum{});
  for (size_t at = 0; at < names.size(); ++at) {
    if (names[at] == name) return static_cast<Enum>(at);
  }
  return std::nullopt;
}

}  // namespace tilemf
