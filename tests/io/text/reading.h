#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/read_text.h"
#include "tests/support/files.h"

namespace tilemf::test {

struct Row {
  std::string user;
  std::string item;
  float value = 0;
  int64_t time = 0;

  bool operator==(const Row&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Row& row) {
    return out << row.user << '|' << row.item << '|' << row.value << '|' << row.time;
  }
};

using Rows = std::vector<Row>;

// All that came of reading a source.
struct Reading {
  Rows rows;
  bool has_times = false;
  TextReport report;
  std::string error;
};

Reading read_ratings_at(const Paths& path, const TextOptions& options = {});
Reading read_pairs_at(const Paths& path, const TextOptions& options = {});

// Six ratings by three users of three items.
inline const std::string kSmall = "a,x,5\na,y,3\nb,x,4\nb,z,2\nc,y,1\nc,z,3\n";
inline const Rows kSmallRows{{"a", "x", 5}, {"a", "y", 3}, {"b", "x", 4},
                             {"b", "z", 2}, {"c", "y", 1}, {"c", "z", 3}};

std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string repeat(std::string_view text, size_t times);

class ReadingTest : public FolderTest {
 protected:
  Reading read(std::string_view bytes, const TextOptions& options = {}) const;
  // The rows of a source that must read without an error or a warning.
  Rows rows(std::string_view bytes, const TextOptions& options = {}) const;
  std::string error(std::string_view bytes, const TextOptions& options = {}) const;
};

}  // namespace tilemf::test
