#pragma once

#include "apps/library/call.h"
#include "core/features/side_features.h"
#include "io/features/feature_table.h"
#include "tilemf/dataset.h"

namespace tilemf {

FeatureTable load_features(const FeatureSource& source, FeatureSide side,
                           const TextOptions& options);

// The features of one call, read and encoded.
class FeatureTables {
 public:
  // Tells the observer how each column was taken.
  FeatureTables(const FeatureSources& sources, Call& call);

  // Throws UsageError if there are sources, and the model takes none.
  static void validate(const FeatureSources& sources, ModelKind model);

  // The result must not outlive this.
  Features match(const Ratings& ratings) const;
  // Tells how the matched rows overlap the rated ones. Throws DataError if they do not.
  void check(const Features& features, Call& call) const;
  // 0 without sources.
  uint64_t fingerprint() const;

 private:
  std::optional<FeatureRows> users_;
  std::optional<FeatureRows> items_;
};

}  // namespace tilemf
