#include "io/text/whole_table.h"

#include <algorithm>

#include "io/source/encoding.h"
#include "io/text/header.h"
#include "io/text/request.h"
#include "io/text/table_start.h"

namespace tilemf {
namespace {

// The separator that comes first in the first line follows an id. MovieLens's movies.dat and
// u.item have no quoting, and some of their titles start with a quote.
Dialect dialect_of(const Head& first) {
  const std::vector<Dialect> dialects{{","}, {"\t"}, {";"}, {"::", false}, {"|", false}};
  const std::string_view line = first.line();
  return std::ranges::min(dialects, {},
                          [&](const Dialect& each) { return line.find(each.separator); });
}

// Past any comments, and past titles too if a header with a usual name for the ids follows them.
Head start_of_table(Head top) {
  const auto is_remark = [](const Head& at) {
    return at.line().starts_with("sep=") || is_plain_comment(at);
  };
  while (is_remark(top)) top = top.next_line();
  size_t widest_title = 0;
  Head at = top;
  for (size_t line = 0; line < kMaxTitleLines && !at.at_end(); ++line, at = at.next_line()) {
    const Record record = at.record(dialect_of(at));
    if (record.filled_width() > std::max<size_t>(widest_title, 1) && starts_with_id_name(record))
      return at;
    if (!is_remark(at)) widest_title = std::max(widest_title, record.filled_width());
  }
  return top;
}

}  // namespace

WholeTable::WholeTable(const std::string& path, const Wanted& wanted, const std::string& encoding,
                       const std::string& escape, std::string_view remedy) {
  constexpr size_t kMostBytes = size_t{1} << 30;
  TextSource source(path, wanted, encoding);
  name_ = source.text().name();
  const std::string_view text = source.text().peek(kMostBytes + 1);
  if (text.size() > kMostBytes) {
    throw DataError("{}: it is over the limit of {} bytes; {}", name_, kMostBytes, remedy);
  }
  const Head start = start_of_table(Head(name_, text));
  dialect_ = dialect_of(start);
  dialect_.backslashes = parse_escape(escape);
  // ML-100K's u.item and ML-1M's movies.dat are Latin-1, but later movies.dat files are UTF-8.
  text_ = encoding.empty() && !dialect_.quotes && !is_utf8(text) ? latin1_to_utf8(text)
                                                                 : std::string(text);
  lines_above_ = start.lines_passed();
}

Head WholeTable::head() const {
  Head head(name_, text_);
  while (head.lines_passed() < lines_above_) head = head.next_line();
  return head;
}

}  // namespace tilemf
