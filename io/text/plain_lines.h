#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "io/text/layout.h"
#include "io/text/rows.h"

namespace tilemf {

// The fast path. A plain line is valid, and all ASCII without padding, escapes or empty fields.
// Beside a separator of one byte, its fields may be quoted. It gives the row that read_row() would;
// every other line is left to that function.
class PlainLines {
 public:
  // Prepares to read `text`. It and `layout` must outlive the calls to read().
  void index(std::string_view text, const Layout& layout);

  // Appends a row for each plain line from offset `at` on. Returns the offset of the first other.
  size_t read(size_t at, std::vector<TextRow>& rows) const;

 private:
  template <size_t kSeparatorBytes, bool kQuotes, size_t kWidth>
  size_t read_as(size_t at, std::vector<TextRow>& rows) const;
  template <size_t kSeparatorBytes, bool kQuotes>
  size_t read_any_width(size_t at, std::vector<TextRow>& rows) const;

  const Layout* layout_ = nullptr;
  const char* text_ = nullptr;
  size_t indexed_bytes_ = 0;
  bool has_quotes_ = false;
  std::vector<uint8_t> stops_;  // a bit for each byte that cannot be inside a plain field
};

}  // namespace tilemf
