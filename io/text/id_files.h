// Files that list ids, alone or with their titles.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "io/text/layout.h"
#include "tilemf/data.h"

namespace tilemf {

// The ids of a file with one a line, each once, in order. An id may stand in quotes, as in CSV. Of
// a table, they are the first column, or the one that the header names for `role`. The `known` ids
// show whether a first line such as "user" is a header, and whether a comma is part of an id.
std::vector<std::string> read_id_file(const std::string& path, const std::string& encoding,
                                      Role role, const IdList& known);

// The file that holds the titles, if `path` is a folder that has one. Otherwise `path`.
std::string titles_file(const std::string& path);

// Item ids and their titles, in UTF-8, from MovieLens's movies.csv, movies.dat or u.item, or a
// table like them. `path` is the file, or the zip or folder of a release. The options are
// those of TextOptions. `years` receives the cells of any column called "year", by id.
std::unordered_map<std::string, std::string> read_titles(
    const std::string& path, const std::string& encoding, const std::string& escape = {},
    std::unordered_map<std::string, std::string>* years = nullptr);

}  // namespace tilemf
