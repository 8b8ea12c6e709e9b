#pragma once

#include <string>

#include "io/source/text_source.h"
#include "io/text/head.h"

namespace tilemf {

// The dialect of a line that starts with an id: the separator is the one that comes first.
Dialect dialect_of(const Head& first);

// The rest of a stream. Throws as soon as a line or the whole is over its limit. `remedy` ends the
// message about the whole.
std::string read_whole_text(ByteStream& stream, std::string_view remedy);

// The record at `head`. Throws if, with its quoted line breaks, it is over the limit of a line.
Record record_within_limit(const Head& head, const Dialect& dialect);

// A table that describes ids, such as their titles. It is small enough to be read at once.
class WholeTable {
 public:
  // The options are those of TextOptions. `remedy` ends the message about a file that is too large.
  WholeTable(const std::string& path, const Wanted& wanted, const std::string& encoding,
             const std::string& escape, std::string_view remedy);

  const std::string& name() const { return name_; }
  const Dialect& dialect() const { return dialect_; }
  // At its header or its first row, below any titles and comments.
  Head head() const;

 private:
  std::string name_;
  std::string text_;
  Dialect dialect_;
  uint64_t lines_above_ = 0;
};

}  // namespace tilemf
