#pragma once

#include <functional>
#include <string>
#include <vector>

namespace tilemf {

// The ids of a file with one a line, each once, in order. An id may stand in quotes, as in CSV. A
// first line such as "user" or "item_id" is a header, unless is_id() says otherwise.
std::vector<std::string> read_id_file(const std::string& path, const std::string& encoding,
                                      const std::function<bool(std::string_view)>& is_id);

}  // namespace tilemf
