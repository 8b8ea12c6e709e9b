#pragma once

#include <span>
#include <string>
#include <vector>

#include "tilemf/data.h"

namespace tilemf {

enum class FeatureSide { kUsers, kItems };

// A features file as text. An id may have several lines.
struct FeatureTable {
  struct Column {
    std::string name;
    IdList cells;  // by line
  };

  std::string source;
  IdList ids{};  // each once
  std::vector<uint32_t> row_of_line{};
  std::vector<uint64_t> line_numbers{};
  std::vector<Column> columns{};
  bool decimal_commas = false;
  std::string_view line_noun = "line";  // for messages
  bool has_header = true;
};

// `path` is the file, or a MovieLens zip or folder. Of the options, the encoding and the escape
// count.
FeatureTable read_feature_table(const std::string& path, FeatureSide side,
                                const TextOptions& options);

// The same from columns in memory.
FeatureTable feature_table_of(std::span<const NamedColumn> columns, FeatureSide side);

// The file that would be read, if `path` is a folder that has one. Otherwise `path`.
std::string features_file(const std::string& path, FeatureSide side);

}  // namespace tilemf
