#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace tilemf {

// A finite number with a decimal point or a decimal comma, rounded once to the nearest float.
// "1,234" could as well have a thousands separator, so it counts only if `commas_are_decimal`.
std::optional<float> parse_rating(std::string_view text, bool commas_are_decimal);

// How to read 01/02/2024 and 01-02-2024. While that is unknown, they are not dates.
enum class DayOrder : uint8_t { kUnknown, kDayFirst, kMonthFirst };

// A number, rounded down, or a date as seconds since 1970. Without a zone it is UTC.
std::optional<int64_t> parse_time(std::string_view text, DayOrder order = DayOrder::kUnknown);

// Whether the text is a date in either order, and not a number.
bool is_date(std::string_view text);

// The start of a field, safe to put in a message.
std::string excerpt(std::string_view text);
inline std::string quote_for_message(std::string_view text) {
  return fmt::format("\"{}\"", excerpt(text));
}

}  // namespace tilemf
