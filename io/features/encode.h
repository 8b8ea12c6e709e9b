#pragma once

#include "core/features/side_features.h"
#include "core/ids.h"
#include "io/features/feature_table.h"

namespace tilemf {

// Decides what each column holds, and says so in `summary`, a line for each. Throws DataError if
// none is of any use.
FeatureEncoding choose_encoding(const FeatureTable& table, std::vector<std::string>& summary);

// Columns are matched by name. A category that the encoding lacks, or a number that is none, counts
// as missing, with a warning. A table that adds to a model comes with the ids that it was `trained`
// with. Throws DataError for a column that the table lacks.
FeatureRows encode_features(const FeatureTable& table,
                            std::shared_ptr<const FeatureEncoding> encoding,
                            const IdIndex* trained = nullptr);

}  // namespace tilemf
