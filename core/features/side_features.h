#pragma once

#include <optional>

#include "core/features/feature_map.h"
#include "core/ratings/ratings.h"
#include "core/ratings/sparse_rows.h"

namespace tilemf {

// A table's rows, encoded.
struct FeatureRows {
  std::shared_ptr<const FeatureEncoding> encoding;
  IdList ids;
  SparseRows<FeatureEntry> entries;
  std::string source{};  // for messages
  std::vector<std::string> warnings{};
};

// Those rows, matched to the users or the items of a run. The table must outlive this.
class SideFeatures {
 public:
  SideFeatures(const FeatureRows& table, const IdList& rated);

  const std::shared_ptr<const FeatureEncoding>& encoding() const { return table_->encoding; }
  // The rated rows, and after them the table's others.
  const IdList& ids() const { return ids_; }
  uint32_t rated_rows() const { return rated_rows_; }
  // Empty for a rated row that the table lacks.
  std::span<const FeatureEntry> of(uint32_t row) const {
    return in_table_[row] != kUnknownRow ? table_->entries[in_table_[row]]
                                         : std::span<const FeatureEntry>();
  }
  // The rated rows that have a feature.
  std::span<const FeatureEntry> rows_with(uint32_t feature) const { return by_feature_[feature]; }

 private:
  const FeatureRows* table_;
  uint32_t rated_rows_;
  IdList ids_;
  std::vector<uint32_t> in_table_;
  SparseRows<FeatureEntry> by_feature_;
};

struct Features {
  bool any() const { return users || items; }
  // The ids of a model of these ratings.
  const IdList& user_ids(const Ratings& ratings) const {
    return users ? users->ids() : *ratings.users.ids;
  }
  const IdList& item_ids(const Ratings& ratings) const {
    return items ? items->ids() : *ratings.items.ids;
  }

  std::optional<SideFeatures> users;
  std::optional<SideFeatures> items;
};

}  // namespace tilemf
