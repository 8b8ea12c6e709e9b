#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "io/text/record.h"

namespace tilemf {

// The error for one line of a source.
inline Error line_error(const std::string& source, uint64_t line, std::string_view cause) {
  return DataError("{}: line {}: {}", source, line, cause);
}

// A place in the first lines of a source. It is cheap to copy, so looking ahead costs nothing.
class Head {
 public:
  Head(const std::string& source, std::string_view text) : source_(&source), rest_(text) {
    skip_blank_lines();
  }

  bool at_end() const { return rest_.empty(); }
  size_t bytes_passed() const { return bytes_passed_; }
  uint64_t lines_passed() const { return lines_passed_; }

  // The line here, trimmed. It is never blank, except at the end.
  std::string_view line() const;
  // Whether the line starts with #, % or //. An id can too, so that proves little.
  bool has_comment_mark() const;
  std::string_view line_without_comment_mark() const;

  Head next_line() const;
  Record record(const Dialect& dialect) const;
  Head after(const Record& record) const;
  // Up to `count` records from here on, leaving out the blank ones.
  std::vector<Record> sample(const Dialect& dialect, size_t count) const;

  // For text that stands for a table in memory, whose errors should name no line.
  Head without_line_numbers() const {
    Head head = *this;
    head.has_line_numbers_ = false;
    return head;
  }
  // An error about the line here.
  Error error(std::string_view cause) const {
    if (!has_line_numbers_) return DataError("{}: {}", *source_, cause);
    return line_error(*source_, lines_passed_ + 1, cause);
  }

 private:
  void pass(size_t bytes, uint64_t lines);
  void pass_line();
  void skip_blank_lines();

  const std::string* source_;
  std::string_view rest_;
  size_t bytes_passed_ = 0;
  uint64_t lines_passed_ = 0;
  bool has_line_numbers_ = true;
};

}  // namespace tilemf
