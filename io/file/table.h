// Rows of results, as CSV with a header or as {"rows": [...]}.
#pragma once

#include <charconv>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tilemf {

// Appends `text` as one CSV field, in quotes where a reader would otherwise change it.
void append_csv_field(std::string& out, std::string_view text);

// Appends the shortest text that reads back as the same number.
template <class T>
void append_number(std::string& out, T value) {
  char digits[32];
  out.append(digits, std::to_chars(std::begin(digits), std::end(digits), value).ptr - digits);
}

enum class TableStyle {
  kCsv,          // with every id as it is, for programs to read back
  kGuardedCsv,   // with ' before an id that a spreadsheet would run as a formula
  kTerminalCsv,  // the same, and with control codes spelled out
  kJson,
};

// Consecutive rows of a table. Give it the cells one by one, row after row.
class TableRows {
 public:
  // Text that reads back exactly, unless the style guards it.
  TableRows& id(std::string_view text);
  // Text for people. In CSV it can be neither a spreadsheet formula nor a control code.
  TableRows& label(std::string_view text);
  TableRows& number(uint32_t value);
  TableRows& number(float value);
  // NaN is an empty field, or null.
  TableRows& number(double value);

 private:
  friend class Table;

  // Writes what comes before the next cell.
  std::string& open_cell();

  TableStyle style_ = TableStyle::kCsv;
  const std::vector<std::string>* openers_ = nullptr;
  size_t column_ = 0;
  size_t rows_ = 0;
  std::string text_;
};

class Table {
 public:
  using Write = std::function<void(std::string_view)>;

  Table(const std::vector<std::string_view>& columns, TableStyle style, Write write);

  // Calls fill(n, rows) for each n below `parts` on the threads of the current arena, and adds the
  // rows in order of n. Only a few parts are in memory at a time.
  void add(size_t parts, const std::function<void(size_t, TableRows&)>& fill);

  uint64_t rows() const { return rows_; }

  // A short table is written only now, so a run that fails early writes nothing.
  // In JSON, `settings` follow the rows as further keys.
  void finish(const std::map<std::string_view, uint64_t>& settings = {});

 private:
  TableStyle style_;
  Write write_;
  // What comes before each column's cell. The first one closes the row before.
  std::vector<std::string> openers_;
  std::string pending_;
  uint64_t rows_ = 0;
};

}  // namespace tilemf
