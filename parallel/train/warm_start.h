#pragma once

#include <cstdint>
#include <vector>

#include "core/model/factorization.h"
#include "core/model/trained_model.h"

namespace tilemf {

// An old model, matched by id to new ratings. The new model has the ratings' rows, and after them
// the old rows that the ratings lack, so no user or item is forgotten. The old model must outlive
// it. For a model that keeps events, the ratings hold all of the old model's pairs too.
class WarmStart {
 public:
  // `owner` keeps the ratings alive.
  WarmStart(const TrainedModel& old, const Ratings& ratings,
            const std::shared_ptr<const void>& owner);
  // The most memory that one takes besides the old model.
  static uint64_t bytes_for(const TrainedModel& old, const Ratings& ratings);

  const Factorization& old() const { return old_; }
  // The new model's row for each of the old one's.
  std::span<const uint32_t> new_user_rows() const { return users_.of_old; }
  std::span<const uint32_t> new_item_rows() const { return items_.of_old; }

  const RatingStats& stats() const { return stats_; }
  const IdList& user_ids() const { return users_.ids; }
  const IdList& item_ids() const { return items_.ids; }
  // The distinct items that each user has had, then or now. It is a view of the old model's events
  // and the new ratings, whose first rows are the new model's.
  const Events& pairs() const { return pairs_; }

  uint32_t new_users() const { return users_.added(); }
  uint32_t new_items() const { return items_.added(); }

  // How many of the new ratings are of pairs that the old model was trained on.
  uint64_t overlap() const { return old_.stats.ratings + present_ - stats_.ratings; }
  // Whether the new ratings are at most half of those.
  bool is_small_update() const { return 2 * present_ <= stats_.ratings; }

  // `settings` have the old model's kind, link and rank.
  Factorization model_of_zeros(const Settings& settings) const;
  void copy_known_rows(Factorization& model) const;

 private:
  struct Rows {
    // A model that trains on all its events again keeps no row whose pairs returns have cancelled.
    Rows(const IdList& old_ids, IdList new_ids, bool keeps_all);

    uint32_t added() const;

    IdList ids;
    std::vector<uint32_t> of_old;  // the new row of each old one, or kUnknownRow
    std::vector<uint32_t> counts;
  };

  // Sets the counts of both sides from the pairs that are not held out, and returns their number.
  uint64_t count_pairs();

  const Factorization& old_;
  uint64_t present_;
  Rows users_;
  Rows items_;
  Events pairs_;
  RatingStats stats_;
};

}  // namespace tilemf
