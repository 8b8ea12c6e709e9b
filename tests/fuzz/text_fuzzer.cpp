// Any bytes give valid rows or an error, and the same wherever the chunk borders fall. Small chunks
// also bypass the fast path, so this compares it with the general one.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "core/error.h"
#include "core/limits.h"
#include "io/source/encoding.h"
#include "io/text/read_text.h"
#include "tests/fuzz/harness.h"

namespace tilemf::test {
namespace {

void check_row(const TextRow& row) {
  for (const std::string_view id : {row.user, row.item}) {
    if (id.empty() || id.size() > kMaxIdBytes || !is_utf8(id)) report_if_broken("ids are text");
  }
  if (!(std::abs(row.value) <= kMaxRatingMagnitude)) report_if_broken("ratings are finite");
}

// All that comes of reading a source. On one thread, batches come in order.
std::string outcome(bool pairs, const Paths& path, const TextOptions& options) {
  std::string rows;
  const auto note = [&](const RowBatch& batch) {
    for (const TextRow& row : batch.rows) {
      check_row(row);
      rows += fmt::format("{}\n{}\n{} {}\n", row.user, row.item, row.value, row.time);
    }
  };
  try {
    const TextReport report = (pairs ? read_text_pairs : read_text_ratings)(path, options, note);
    return fmt::format("{}{} {}", rows, report.skipped_lines, fmt::join(report.warnings, "\n"));
  } catch (const Error& error) {
    if (!is_utf8(error.what())) report_if_broken("messages are text");
    return error.what();
  }
}

void check_borders(bool pairs, const Paths& path, TextOptions options, size_t size) {
  options.chunk_bytes = 6 * size;
  const std::string whole = outcome(pairs, path, options);
  options.chunk_bytes = 1 + size % 61;
  if (outcome(pairs, path, options) != whole) report_if_broken("borders do not matter");
}

}  // namespace
}  // namespace tilemf::test

// The last byte chooses the flags. A line feed there chooses none, so tables serve as seeds.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace tilemf;
  if (size == 0) return 0;
  const unsigned flags = data[size - 1] ^ '\n';
  const std::string path = test::file_holding({data, size - 1});
  const bool pairs = (flags & 1) != 0;
  TextOptions options{.columns = std::array{"", "2,1,3", "1,2,3,4", "who,2,how"}[flags >> 1 & 3],
                      .delimiter = std::array{"", "space", "::", "~-~"}[flags >> 3 & 3],
                      .encoding = (flags & 32) != 0 ? "latin1" : "",
                      .escape = (flags & 128) != 0 ? "backslash" : "",
                      .skip_bad_lines = (flags & 64) != 0};
  test::check_borders(pairs, path, options, size);
  const TextOptions as_table = options;
  // The same bytes without ratings: as lists, or by other columns.
  if (options.columns.empty()) options.layout = TextLayout::kLists;
  options.columns = std::array{"", "2,1", "1,2,-,3", "who,2"}[flags >> 1 & 3];
  test::check_borders(pairs, path, options, size);
  // And in the Netflix layout.
  TextOptions netflix = options;
  netflix.layout = TextLayout::kNetflix;
  netflix.columns.clear();
  test::check_borders(pairs, path, netflix, size);
  // And as two parts, cut where a form feed stands.
  const std::span<const uint8_t> bytes(data, size - 1);
  if (const size_t cut = std::ranges::find(bytes, '\f') - bytes.begin(); cut < bytes.size()) {
    const std::vector parts{test::file_holding(bytes.first(cut)),
                            test::file_holding(bytes.subspan(cut + 1), 1)};
    for (const TextOptions& each : {as_table, options, netflix}) {
      test::check_borders(pairs, parts, each, size);
    }
  }
  return 0;
}
