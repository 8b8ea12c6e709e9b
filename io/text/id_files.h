// Files that list ids, alone or with their titles.
#pragma once

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

namespace tilemf {

// The ids of a file with one a line, each once, in order. An id may stand in quotes, as in CSV. A
// first line such as "user" or "item_id" is a header, unless is_id() says otherwise.
std::vector<std::string> read_id_file(const std::string& path, const std::string& encoding,
                                      const std::function<bool(std::string_view)>& is_id);

// The file that holds the titles, if `path` is a folder that has one. Otherwise `path`.
std::string titles_file(const std::string& path);

// Item ids and their titles, in UTF-8, from MovieLens's movies.csv, movies.dat or u.item, or a
// table like them. `path` is the file, or the zip or folder of a release. The options are
// those of TextOptions.
std::unordered_map<std::string, std::string> read_titles(const std::string& path,
                                                         const std::string& encoding,
                                                         const std::string& escape = {});

}  // namespace tilemf
