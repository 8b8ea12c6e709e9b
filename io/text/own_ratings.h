// One person's ratings, as sites such as Letterboxd, IMDb and Goodreads export them: a table that
// names items by title, and has no user column.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tilemf/data.h"

namespace tilemf {

struct OwnRatings {
  struct Row {
    std::string item;
    std::optional<int> year;
    float value = 1;
  };

  std::string source;
  bool has_values = false;
  bool may_hold_ids = false;  // the item's column has a name such as "movie", and not "title"
  std::vector<Row> rows{};
  std::vector<std::string> warnings{};
};

// Gives nothing unless the header shows such a table. A pipe is left unread, for another reader.
std::optional<OwnRatings> read_own_ratings(const std::string& path, const TextOptions& options);

}  // namespace tilemf
