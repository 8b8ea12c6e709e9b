#pragma once

#include "core/features/side_features.h"
#include "io/features/feature_table.h"

namespace tilemf {

// Decides what each column holds, and says so in `summary`, a line for each. Throws DataError if
// none is of any use.
FeatureEncoding choose_encoding(const FeatureTable& table, std::vector<std::string>& summary);

// Columns are matched by name, and a category that the encoding lacks counts as missing. Throws
// DataError for a column that the table lacks, or a number that is none.
FeatureRows encode_features(const FeatureTable& table,
                            std::shared_ptr<const FeatureEncoding> encoding);

}  // namespace tilemf
