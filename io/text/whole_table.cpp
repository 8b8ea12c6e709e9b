#include "io/text/whole_table.h"

#include <algorithm>

#include "io/source/encoding.h"
#include "io/text/request.h"

namespace tilemf {

WholeTable::WholeTable(const std::string& path, const Wanted& wanted, const std::string& encoding,
                       const std::string& escape, std::string_view remedy) {
  constexpr size_t kMostBytes = size_t{1} << 30;
  TextSource source(path, wanted, encoding);
  name_ = source.text().name();
  const std::string_view text = source.text().peek(kMostBytes + 1);
  if (text.size() > kMostBytes) {
    throw DataError("{}: it is over the limit of {} bytes; {}", name_, kMostBytes, remedy);
  }
  // The separator that comes first in the first line follows an id. MovieLens's movies.dat and
  // u.item have no quoting, and some of their titles start with a quote.
  const std::vector<Dialect> dialects{{","}, {"\t"}, {";"}, {"::", false}, {"|", false}};
  const std::string_view line = Head(name_, text).line();
  dialect_ = std::ranges::min(dialects, {},
                              [&](const Dialect& each) { return line.find(each.separator); });
  dialect_.backslashes = parse_escape(escape);
  // ML-100K's u.item and ML-1M's movies.dat are Latin-1, but later movies.dat files are UTF-8.
  text_ = encoding.empty() && !dialect_.quotes && !is_utf8(text) ? latin1_to_utf8(text)
                                                                 : std::string(text);
}

}  // namespace tilemf
