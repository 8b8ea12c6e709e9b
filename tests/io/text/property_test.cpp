#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "io/file/table.h"
#include "io/text/record.h"
#include "tests/io/text/reading.h"

namespace tilemf::test {
namespace {

using Parser = ReadingTest;

// A number below `count`, whatever the size of the case.
size_t any_below(size_t count) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<size_t>(0, count));
}

std::string one_of(const std::vector<std::string>& texts) { return texts[any_below(texts.size())]; }

std::string any_text(const std::vector<std::string>& pieces, size_t most) {
  std::string text;
  for (size_t left = 1 + any_below(most); left > 0; --left) text += one_of(pieces);
  return text;
}

// Most ids are plain, so that the fast path and the general one take turns.
std::string any_id() {
  if (any_below(8) > 0) return any_text({"0", "7", "42", "x"}, 6);
  return any_text({"a", "é", "😀", " ", "\t", ",", ";", "|", "::", "\"", "\n", "\r", "#", "%"}, 4);
}

Rows any_rows() {
  Rows rows(1 + any_below(60));
  for (Row& row : rows) {
    const float value = static_cast<float>(any_below(2000)) / (any_below(2) == 0 ? 200.0F : -7.0F);
    row = {any_id(), any_id(), value, *rc::gen::arbitrary<int64_t>()};
  }
  return rows;
}

TextOptions any_chunks() {
  TextOptions options;
  options.chunk_bytes = 1 + any_below(any_below(2) == 0 ? 40 : 2000);
  return options;
}

RC_GTEST_FIXTURE_PROP(Parser, ATableReadsBackInAnyDialectAndColumnOrder, ()) {
  const Rows rows = any_rows();
  const std::string separator = one_of({",", "\t", ";", "|", "::"});
  const std::string end = one_of({"\n", "\r\n", "\r", "\n\n"});
  std::array<size_t, 5> order{0, 1, 2, 3, 4};
  for (size_t turns = any_below(120); turns > 0; --turns) std::ranges::next_permutation(order);
  std::string text = one_of({"", "\xef\xbb\xbf", "Ratings" + end});
  const auto add_line = [&](const std::array<std::string, 5>& fields) {
    for (const size_t column : order) {
      const std::string& field = fields[column];
      if (field.find(':') == std::string::npos) {
        append_csv_field(text, field);
      } else {
        text += '"' + replace_all(field, "\"", "\"\"") + '"';
      }
      text += column == order.back() ? end : separator;
    }
  };
  add_line({"user", "item", "rating", "timestamp", "note"});
  for (const Row& row : rows) {
    add_line({row.user, row.item, fmt::to_string(row.value), fmt::to_string(row.time), any_id()});
  }
  RC_LOG() << text;
  const Reading reading = read(text, any_chunks());
  RC_ASSERT(reading.error == "");
  RC_ASSERT(reading.rows == rows);
}

RC_GTEST_FIXTURE_PROP(Parser, PairsReadBackAsATableAndAsLists, ()) {
  const std::string separator = one_of({",", "\t", ";", "|"});
  const std::string end = one_of({"\n", "\r\n", "\r"});
  std::string table = "user" + separator + "item" + end;
  std::string lists;
  Rows rows;
  for (size_t users = 1 + any_below(30); users > 0; --users) {
    const std::string user = any_id();
    append_csv_field(lists, user);
    for (size_t items = any_below(6) + (rows.empty() ? 1 : 0); items > 0; --items) {
      const Row& row = rows.emplace_back(Row{user, any_id()});
      append_csv_field(lists += separator, row.item);
      append_csv_field(table, user);
      append_csv_field(table += separator, row.item);
      table += end;
    }
    lists += end;
  }
  RC_LOG() << table << lists;
  TextOptions options = any_chunks();
  RC_ASSERT(read(table, options).rows == rows);
  options.layout = TextLayout::kLists;
  options.delimiter = separator;
  RC_ASSERT(read(lists, options).rows == rows);
}

RC_GTEST_FIXTURE_PROP(Parser, ATableReadsBackWhereverItIsCutIntoParts, ()) {
  const Rows rows = any_rows();
  const std::string header = "timestamp,item,rating,user\n";
  std::vector<std::string> parts{header};
  for (const Row& row : rows) {
    while (any_below(8) == 0) parts.push_back(one_of({"", header}));
    std::string& text = parts.back() += fmt::format("{},", row.time);
    append_csv_field(text, row.item);
    append_csv_field(text += fmt::format(",{},", row.value), row.user);
    text += '\n';
  }
  for (size_t at = 0; at < parts.size(); ++at) {
    RC_LOG() << parts[at] << "---\n";
    parts[at] = write(std::to_string(at), parts[at]);
  }
  const Reading reading = read_ratings_at(parts, any_chunks());
  RC_ASSERT(reading.error == "");
  RC_ASSERT(reading.rows == rows);
}

RC_GTEST_FIXTURE_PROP(Parser, TheNetflixLayoutReadsBack, ()) {
  const std::string end = one_of({"\n", "\r\n", "\r", "\n\n"});
  const auto plain_id = [] { return any_text({"0", "7", "42", "é", "\""}, 4); };
  Rows rows = any_rows();
  std::string text;
  for (std::string item; Row & row : rows) {
    while (item.empty() || any_below(6) == 0)
      text += (item = plain_id() + one_of({"", ":b"})) + ':' + end;
    row.user = plain_id();
    row.item = item;
    text += fmt::format("{},{},{}{}", row.user, row.value, row.time, end);
  }
  RC_LOG() << text;
  TextOptions options = any_chunks();
  options.layout = TextLayout::kNetflix;
  RC_ASSERT(read(text, options).rows == rows);
}

RC_GTEST_FIXTURE_PROP(Parser, AnyTextGivesTheSameOutcomeWhereverTheBordersFall, ()) {
  const std::string separator = one_of({",", "\t", "::", " "});
  std::string text;
  for (size_t lines = any_below(120); lines > 0; --lines) {
    text += any_below(10) > 0
                ? fmt::format("{},{},{},{}\n", any_below(99), any_below(99999),
                              one_of({"4", "0.5", "10", "-1"}), any_below(1UL << 40))
                : any_text({"1", "4.5", ",", ",", "\"", " ", "\n", "\r", "\xe9", "\\"}, 9);
  }
  text = replace_all(text, ",", separator);
  RC_LOG() << text;
  TextOptions small = any_chunks();
  TextOptions large;
  small.skip_bad_lines = large.skip_bad_lines = any_below(3) > 0;
  small.escape = large.escape = one_of({"", "backslash"});
  if (any_below(3) == 0) {
    small.layout = large.layout = TextLayout::kLists;
    small.delimiter = large.delimiter = separator;
  } else {
    small.columns = large.columns = one_of({"", "", "1,2", "1,2,-,4"});
  }
  const Reading cut = read(text, small);
  const Reading whole = read(text, large);
  RC_ASSERT(cut.error == whole.error);
  RC_ASSERT(cut.rows == whole.rows);
  RC_ASSERT(cut.report.warnings == whole.report.warnings);
}

// Chunks of a few bytes never reach the fast path.
RC_GTEST_FIXTURE_PROP(Parser, QuotedLinesReadTheSameOnTheFastPath, ()) {
  const std::string separator = one_of({",", ";", "\t", " "});
  const auto field = [&](const std::string& usual) {
    if (any_below(25) == 0)
      return any_text({"\"", "\"", "\"\"", "7", " ", separator, "\n", "\\"}, 6);
    const std::string text =
        any_below(15) > 0 ? usual : any_text({"7", " ", separator, "\"\"", "é"}, 3);
    return any_below(5) > 0 ? '"' + text + '"' : text;
  };
  std::string text = replace_all("user,item,rating,time\n", ",", separator);
  for (size_t lines = 1 + any_below(100); lines > 0; --lines) {
    for (const std::string& usual :
         {fmt::to_string(any_below(99)), std::string("x"), one_of({"4", "0.5", "10"})}) {
      text += field(usual) + separator;
    }
    text += field("1700000000") + one_of({"\n", "\r\n"});
  }
  RC_LOG() << text;
  TextOptions options;
  options.skip_bad_lines = true;
  options.escape = one_of({"", "backslash"});
  const Reading fast = read(text, options);
  options.chunk_bytes = 1 + any_below(60);
  const Reading slow = read(text, options);
  RC_ASSERT(fast.error == slow.error);
  RC_ASSERT(fast.rows == slow.rows);
  RC_ASSERT(fast.report.warnings == slow.report.warnings);
}

RC_GTEST_PROP(Borders, FallWhereReadingFromTheFrontPutsThem, ()) {
  const Dialect dialect{one_of({",", "::", " ", "\t"})};
  for (int round = 0; round < 20; ++round) {
    const std::string text =
        any_text({"\"", "\"", "a", " ", "\n", dialect.separator, "\xef\xbb\xbf"}, 30);
    size_t settled = 0;
    for (Record record;
         record.split(std::string_view(text).substr(settled), dialect), record.settled;) {
      settled += record.bytes;
    }
    RC_ASSERT(whole_records(text, dialect) == settled);
  }
}

RC_GTEST_FIXTURE_PROP(Parser, ABadLineIsNamedByItsNumber, ()) {
  const size_t before = any_below(300);
  const std::string end = one_of({"\n", "\r\n", "\r"});
  const std::string text = repeat("12,345,4.5" + end, before) + "12,346,four" + end +
                           repeat("13,345,4" + end + "13,346,five" + end, any_below(50));
  const std::string message = error(text, any_chunks());
  RC_ASSERT(message.find(fmt::format("line {}: ", before + 1)) != std::string::npos);
}

}  // namespace
}  // namespace tilemf::test
