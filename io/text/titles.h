#pragma once

#include <string>
#include <unordered_map>

namespace tilemf {

// The file that holds the titles, if `path` is a folder that has one. Otherwise `path`.
std::string titles_file(const std::string& path);

// Item ids and their titles, in UTF-8, from MovieLens's movies.csv, movies.dat or u.item, or a
// table like them. `path` is the file, or the zip or folder of a release. The options are
// those of TextOptions.
std::unordered_map<std::string, std::string> read_titles(const std::string& path,
                                                         const std::string& encoding,
                                                         const std::string& escape = {});

}  // namespace tilemf
