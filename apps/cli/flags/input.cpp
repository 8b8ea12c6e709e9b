#include "apps/cli/flags/input.h"

#include "apps/cli/output/shell_word.h"
#include "apps/library/program/support.h"

namespace tilemf {

void InputFlags::declare(Flags& flags) {
  flags.group("Input");
  flags.option("--columns", "USER,ITEM,RATING[,TIME]", text.columns,
               "Header names, or column numbers from 1 [by the header, or 1,2,3,4]");
  flags.option("--delimiter", "TEXT", text.delimiter,
               "tab, space, or punctuation such as ';' or '::' [found in the file]");
  flags.option("--encoding", "NAME", text.encoding,
               "Text encoding, such as latin1 [by the byte-order mark, or UTF-8]");
  flags.toggle("--skip-bad-lines", text.skip_bad_lines, "Count bad lines and go on");
}

std::string InputFlags::as_words() const {
  std::string words;
  const auto add = [&](std::string_view flag, const std::string& value) {
    if (!value.empty()) words += fmt::format(" {} {}", flag, shell_word(value));
  };
  add("--columns", text.columns);
  add("--delimiter", text.delimiter);
  add("--encoding", text.encoding);
  return text.skip_bad_lines ? words + " --skip-bad-lines" : words;
}

void ValidationFlags::declare(Flags& flags, std::string_view otherwise) {
  flags.group("Validation");
  flags.input("--valid", "DATA", path, "Ratings to validate on");
  flags.option("--holdout", "FRACTION", holdout,
               fmt::format("Validate on this random share of DATA [{}]", otherwise));
}

std::optional<Data> ValidationFlags::valid(const InputFlags& input) const {
  if (path.empty()) return std::nullopt;
  return input.file(path);
}

}  // namespace tilemf
