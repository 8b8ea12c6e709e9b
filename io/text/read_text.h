#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/text/rows.h"
#include "tilemf/data.h"

namespace tilemf {

// One or more files or folders that hold one table between them. "-" is standard input.
struct Paths {
  Paths(std::vector<std::string> some) : all(std::move(some)) {}
  Paths(std::string one) : all{std::move(one)} {}
  Paths(const char* one) : all{one} {}

  // For a message.
  std::string name() const {
    return all.size() == 1 ? all.front() : all.front() + " and the files after it";
  }

  std::vector<std::string> all;
};

struct TextReport {
  std::string layout;  // in words, for the summary
  uint64_t skipped_lines = 0;
  std::vector<std::string> warnings;
  bool has_values = true;
  ValueKind named_kind = ValueKind::kUnknown;
  std::vector<std::string> notes{};
};

// The files that hold the ratings, if `path` is a folder that has some. Otherwise `path`.
std::vector<std::string> ratings_files(const std::string& path);

// Parses the ratings, or the interactions without values, in files, archives or folders, on the
// threads of the current arena. Batches reach `sink` concurrently and in any order.
TextReport read_text_ratings(const Paths& paths, const TextOptions& options, const RowSink& sink);

// The same for user-item pairs, whose ratings are optional and ignored. Batches reach `sink` one
// at a time and in order.
TextReport read_text_pairs(const Paths& paths, const TextOptions& options, const RowSink& sink);

// The same, where none at all is no error.
TextReport read_any_text_pairs(const Paths& paths, const TextOptions& options, const RowSink& sink);

}  // namespace tilemf
