#pragma once

#include <optional>

#include "apps/cli/flags/flags.h"

namespace tilemf {

// Rows of results: on standard output, or in a file that appears whole or not at all.
class ResultTable {
 public:
  static void declare(Flags& flags, std::string& path);

  // `path` is empty for standard output.
  ResultTable(const std::vector<std::string_view>& columns, bool json, const std::string& path);

  // Cuts [0, count) into parts, and calls fill(begin, end, rows) for each, on any thread.
  template <class Fill>
  void add(size_t count, size_t per_part, const Fill& fill) {
    table_.add((count + per_part - 1) / per_part, [&](size_t part, TableRows& rows) {
      fill(part * per_part, std::min(count, (part + 1) * per_part), rows);
    });
  }
  // As Table::finish(). Where JSON goes to a file, standard output gets an object that says so.
  void finish(const std::map<std::string_view, uint64_t>& settings = {});

 private:
  bool json_;
  std::string path_;
  std::optional<OutputFile> file_;
  Table table_;
};

}  // namespace tilemf
