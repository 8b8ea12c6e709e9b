#include "core/features/side_features.h"

namespace tilemf {

SideFeatures::SideFeatures(const FeatureRows& table, const IdList& rated)
    : table_(&table), rated_rows_(rated.size()), ids_(rated), in_table_(rated.size(), kUnknownRow) {
  const std::vector<uint32_t> rows = IdIndex(rated).find_all(table.ids);
  for (uint32_t at = 0; at < rows.size(); ++at) {
    if (rows[at] != kUnknownRow) {
      in_table_[rows[at]] = at;
    } else {
      ids_.push_back(table.ids[at]);
      in_table_.push_back(at);
    }
  }
  std::vector<uint32_t> counts(table.encoding->size());
  for (uint32_t row = 0; row < rated_rows_; ++row) {
    for (const FeatureEntry& entry : of(row)) ++counts[entry.index];
  }
  by_feature_.reset(counts);
  for (uint32_t row = 0; row < rated_rows_; ++row) {
    for (const auto& [feature, value] : of(row)) by_feature_.push_back(feature, {row, value});
  }
}

}  // namespace tilemf
