#pragma once

#include <cstdint>
#include <vector>

#include "core/model/model.h"
#include "core/model/rated_items.h"
#include "parallel/evaluate/evaluate.h"

namespace tilemf {

// An old model, matched by id to new ratings. The new model has the ratings' rows, and after them
// the old rows that the ratings lack, so no user or item is forgotten. The old model must outlive
// it.
class WarmStart {
 public:
  WarmStart(const Model& old, const RatedItems& old_rated, const Ratings& ratings);
  WarmStart(const WarmStart&) = delete;  // rated() points into it
  WarmStart& operator=(const WarmStart&) = delete;

  const Model& old() const { return old_; }
  // The new model's row for each of the old one's.
  std::span<const uint32_t> new_user_rows() const { return users_.of_old; }
  std::span<const uint32_t> new_item_rows() const { return items_.of_old; }

  const IdList& user_ids() const { return users_.ids; }
  const IdList& item_ids() const { return items_.ids; }
  // What each user has rated, then or now.
  const RatedItems& rated() const { return rated_; }
  // Whether the new ratings are at most half of those.
  bool mostly_absent() const { return 2 * present_ <= stats_.ratings; }

  // `settings` have the old model's kind, link and rank.
  Model model_of_zeros(const Settings& settings) const;
  void copy_known_rows(Model& model) const;

  // How many pairs of `test`, which is matched to the new model, are among the rated ones.
  uint64_t count_shared_pairs(const TestSet& test) const;

 private:
  struct Rows {
    Rows(const IdList& old_ids, IdList new_ids);

    IdList ids;
    std::vector<uint32_t> of_old;  // the new row of each old one
    std::vector<uint32_t> counts;
  };

  void merge_rated(const RatedItems& old_rated, const Ratings& ratings);

  const Model& old_;
  uint64_t present_;
  Rows users_;
  Rows items_;
  RatingStats stats_;
  std::vector<uint32_t> rated_items_;  // each user's in order
  RatedItems rated_;
};

}  // namespace tilemf
