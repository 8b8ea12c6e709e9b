#include "apps/cli/output/shell_word.h"

#include <algorithm>

#include <fmt/format.h>

#include "apps/library/program/support.h"

namespace tilemf {

std::string shell_word(std::string_view text) {
  const auto plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-+./,:@").find(c) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);

  std::string word;
  if (is_utf8(text) && printable(text) == text) {
    for (const char c : text) word += c == '\'' ? R"('\'')" : std::string(1, c);
    return "'" + word + "'";
  }
  // Only this form, of bash, zsh and POSIX 2024, can spell any byte in printable ones.
  for (const char c : text) {
    word += plain(c) ? std::string(1, c) : fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return "$'" + word + "'";
}

}  // namespace tilemf
