#include "io/text/titles.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "core/number.h"
#include "io/source/encoding.h"
#include "io/source/text_source.h"
#include "io/text/head.h"
#include "io/text/header.h"
#include "io/text/request.h"
#include "io/text/values.h"

namespace tilemf {
namespace {

constexpr size_t kMaxTitlesBytes = size_t{1} << 30;
constexpr std::string_view kRemedy = "pass a table of item ids and titles, such as movies.csv";

Wanted wanted_titles() {
  return {"titles", {"movies.csv", "movies.dat", "u.item"}, "movies movie"};
}

// The separator that comes first in the first line, where an id is followed by a title.
Dialect find_dialect(const Head& head) {
  // movies.dat and u.item have no quoting, and some of their titles start with a quote.
  const std::vector<Dialect> dialects{{","}, {"\t"}, {";"}, {"::", false}, {"|", false}};
  return std::ranges::min(
      dialects, {}, [&](const Dialect& dialect) { return head.line().find(dialect.separator); });
}

struct TitleTable {
  Dialect dialect;
  size_t id = 0;
  size_t title = 1;
  size_t width = 0;
};

// Moves `head` past the header, if there is one.
TitleTable read_header(Head& head, bool backslashes) {
  TitleTable table{find_dialect(head)};
  table.dialect.backslashes = backslashes;
  const Record first = head.record(table.dialect);
  table.width = std::max<size_t>(first.fields.size(), 2);
  const auto ids = columns_named_for(kItem, first);
  for (const char* name : {"title", "movietitle", "booktitle", "name", "itemname", "productname"}) {
    const auto titles = columns_called(name, first);
    if (titles.empty()) continue;
    table.title = titles.front();
    if (!ids.empty() && ids.front() != table.title) table.id = ids.front();
    if (table.id == table.title)
      throw head.error(fmt::format("it names no id column; {}", kRemedy));
    head = head.after(first);
    return table;
  }
  if (known_roles(first) >= 2)
    throw head.error(fmt::format("it names no title column; {}", kRemedy));
  return table;
}

}  // namespace

std::string titles_file(const std::string& path) {
  try {
    return find_in_folder(path, wanted_titles());
  } catch (const Error&) {
    return path;
  }
}

std::unordered_map<std::string, std::string> read_titles(const std::string& path,
                                                         const std::string& encoding,
                                                         const std::string& escape) {
  TextSource source(path, wanted_titles(), encoding);
  const std::string& name = source.text().name();
  std::string_view text = source.text().peek(kMaxTitlesBytes + 1);
  if (text.size() > kMaxTitlesBytes) {
    throw DataError("{}: it is over the limit of {} bytes; {}", name, kMaxTitlesBytes, kRemedy);
  }
  // ML-100K's u.item and ML-1M's movies.dat are Latin-1, but later movies.dat files are UTF-8.
  std::string converted;
  if (encoding.empty() && !find_dialect(Head(name, text)).quotes && !is_utf8(text)) {
    text = converted = latin1_to_utf8(text);
  }

  Head head(name, text);
  const TitleTable table = read_header(head, parse_escape(escape));
  std::unordered_map<std::string, std::string> titles;
  for (Record record; !head.at_end(); head = head.after(record)) {
    record = head.record(table.dialect);
    if (record.text.size() > kMaxLineBytes) throw head.error(long_line_cause());
    if (record.blank()) continue;
    if (record.fields.size() <= std::max(table.id, table.title) ||
        record.filled_width() > table.width) {
      throw head.error(fmt::format("{} does not have {} fields; {}", quote_for_message(record.text),
                                   table.width, kRemedy));
    }
    std::string id = record.fields[table.id].unescaped();
    std::string title = record.fields[table.title].unescaped();
    if (!is_utf8(id) || !is_utf8(title)) {
      throw head.error(fmt::format("{} is not valid text; name its encoding with {}",
                                   quote_for_message(record.text), option("encoding")));
    }
    titles.insert_or_assign(std::move(id), std::move(title));
  }
  // Ratings have the same shape, but a number where the title belongs. So has links.csv,
  // below a header that is taken for a title.
  const size_t worded = std::ranges::count_if(
      titles, [](const auto& entry) { return !parse_number<double>(entry.second); });
  if (worded <= titles.size() / 100) throw DataError("{}: it holds no titles; {}", name, kRemedy);
  return titles;
}

}  // namespace tilemf
