#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "core/events/event.h"

namespace tilemf {

// A finite number with a decimal point or a decimal comma, rounded once to the nearest float.
// "1,234" could as well have a thousands separator, so it counts only if `commas_are_decimal`.
std::optional<float> parse_rating(std::string_view text, bool commas_are_decimal);

// How to read 01/02/2024 and 01-02-24. While that is unknown, they are not dates.
enum class DayOrder : uint8_t { kUnknown, kDayFirst, kMonthFirst, kYearFirst };

// Finds the order that the dates of one column show, as 31/01/2024 does.
class DayOrderSurvey {
 public:
  void add(std::string_view text);
  // Never kYearFirst: dates that may start with a year of two digits leave the order unknown.
  DayOrder order() const;
  // Whether, in that order, every text was a time.
  bool complete() const;

 private:
  struct Reading {
    DayOrder order;
    size_t dates = 0;
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
  };

  size_t unsettled_ = 0;  // texts that are no time without an order
  Reading day_first_{DayOrder::kDayFirst};
  Reading month_first_{DayOrder::kMonthFirst};
  Reading year_first_{DayOrder::kYearFirst};
};

// A number, or a date as seconds since 1970, to nine decimals. Without a zone a date is in UTC.
std::optional<Time> parse_time(std::string_view text, DayOrder order = DayOrder::kUnknown);

// The time that the number's shortest decimal form spells, so that a frame and its CSV file agree.
std::optional<Time> time_of(double number);

// The number that parse_time() reads as this time.
std::string time_text(Time time);

// Whether the text is a date in either order, and not a number.
bool is_date(std::string_view text);

// A year such as 1995, or 1995.0 as pandas writes it beside a missing one.
std::optional<int> parse_year(std::string_view text);

// The year in brackets at the end of a title, as in "Heat (1995)".
std::optional<int> year_at_end(std::string_view title);

// Whether the text is a number, apart from any currency sign, percent sign and thousands
// separators.
bool is_formatted_number(std::string_view text);

// The start of a field, safe to put in a message.
std::string excerpt(std::string_view text);
inline std::string quote_for_message(std::string_view text) {
  return fmt::format("\"{}\"", excerpt(text));
}

}  // namespace tilemf
