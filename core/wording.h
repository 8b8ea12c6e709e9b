// Numbers and text as messages write them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace tilemf {

// 1234567 as "1,234,567".
inline std::string grouped(uint64_t number) {
  if (number < 1000) return std::to_string(number);
  return fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

// 1 as "1 thread", and 2 as "2 threads".
inline std::string counted(uint64_t number, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

// `text` with each control code (C0, DEL and C1) spelled as \xNN, so that a terminal only shows it.
std::string printable(std::string_view text);

}  // namespace tilemf
