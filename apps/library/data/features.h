#pragma once

#include "apps/library/call.h"
#include "core/features/side_features.h"
#include "tilemf/dataset.h"

namespace tilemf {

// The features files of one call, read and encoded.
class FeatureTables {
 public:
  // Tells the observer how each column was taken.
  FeatureTables(const FeatureFiles& files, const Call& call);

  // Throws UsageError if there are files, and the model takes none.
  static void validate(const FeatureFiles& files, ModelKind model);

  // The result must not outlive this.
  Features match(const Ratings& ratings) const;
  // Tells how the matched rows overlap the rated ones. Throws DataError if they do not.
  void check(const Features& features, Call& call) const;
  // 0 without files.
  uint64_t fingerprint() const;

 private:
  FeatureFiles files_;
  std::optional<FeatureRows> users_;
  std::optional<FeatureRows> items_;
};

}  // namespace tilemf
