#include <unordered_set>

#include "core/cancellation.h"
#include "core/limits.h"
#include "io/source/encoding.h"
#include "io/source/text_source.h"
#include "io/text/head.h"
#include "io/text/header.h"
#include "io/text/id_files.h"

namespace tilemf {

std::vector<std::string> read_id_file(const std::string& path, const std::string& encoding,
                                      const std::function<bool(std::string_view)>& is_id) {
  constexpr size_t kMostBytes = size_t{1} << 30;
  constexpr std::string_view kAdvice = "give a file with one id a line";
  TextSource source(path, {"ids", {"ids.txt"}, ""}, encoding);
  const std::string& name = source.text().name();
  const std::string_view text = source.text().peek(kMostBytes + 1);
  if (text.size() > kMostBytes) {
    throw DataError("{}: it is over the limit of {} bytes; {}", name, kMostBytes, kAdvice);
  }

  const Dialect whole_lines{std::string(1, '\0')};  // no id holds that
  std::vector<std::string> ids;
  std::unordered_set<std::string> distinct;
  bool is_first = true;
  Record record;
  for (Head head(name, text); !head.at_end(); head = head.after(record), is_first = false) {
    throw_if_cancelled();
    record = head.record(whole_lines);
    if (record.blank()) continue;
    std::string id = record.fields.front().unescaped();
    if (record.fields.size() > 1 || id.size() > kMaxIdBytes || !is_utf8(id)) {
      throw head.error(
          fmt::format("{} is not an id, which is text of {} bytes at most; {}, or pass {}",
                      quote_for_message(record.text), kMaxIdBytes, kAdvice, option("encoding")));
    }
    if (record.lines > 1)
      throw head.error(fmt::format("a quote opens here, and closes on another line; {}", kAdvice));
    constexpr size_t kLinesThatShowATable = 3;
    if (const size_t end = id.find_first_of(",;\t");
        end != std::string::npos && ids.size() < kLinesThatShowATable && !is_id(id) &&
        is_id(head.record({id.substr(end, 1)}).fields.front().unescaped())) {
      throw head.error(fmt::format("{} has more than an id, as a table has; {}",
                                   quote_for_message(record.text), kAdvice));
    }
    if (is_first && (known_roles(record) > 0 || id == "id") && !is_id(id)) continue;
    if (distinct.insert(id).second) ids.push_back(std::move(id));
  }
  return ids;
}

}  // namespace tilemf
