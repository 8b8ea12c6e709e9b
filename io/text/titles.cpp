#include <algorithm>

#include "core/error.h"
#include "core/limits.h"
#include "core/number.h"
#include "io/source/encoding.h"
#include "io/text/header.h"
#include "io/text/id_files.h"
#include "io/text/values.h"
#include "io/text/whole_table.h"

namespace tilemf {
namespace {

constexpr std::string_view kRemedy = "pass a table of item ids and titles, such as movies.csv";

Wanted wanted_titles() {
  return {"titles", {"movies.csv", "movies.dat", "u.item"}, "movies movie"};
}

struct TitleTable {
  Dialect dialect;
  size_t id = 0;
  size_t title = 1;
  size_t width = 0;
};

// Moves `head` past the header, if there is one.
TitleTable read_header(Head& head, const Dialect& dialect) {
  TitleTable table{dialect};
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
  const WholeTable file(path, wanted_titles(), encoding, escape, kRemedy);
  const std::string& name = file.name();
  Head head = file.head();
  const TitleTable table = read_header(head, file.dialect());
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
