#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/features/side_features.h"
#include "core/ids.h"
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

// Decides what each column holds, and says so in `summary`, a line for each. Numbers and dates
// that cannot be read as such add to `warnings`. Throws DataError if no column is of any use.
FeatureEncoding choose_encoding(const FeatureTable& table, std::vector<std::string>& summary,
                                std::vector<std::string>* warnings = nullptr);

// Columns are matched by name. A category that the encoding lacks, or a number that is none, counts
// as missing, with a warning. A table that adds to a model comes with the ids that it was `trained`
// with. Throws DataError for a column that the table lacks.
FeatureRows encode_features(const FeatureTable& table,
                            std::shared_ptr<const FeatureEncoding> encoding,
                            const IdIndex* trained = nullptr);

}  // namespace tilemf
