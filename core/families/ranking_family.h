#pragma once

#include "core/families/family.h"

namespace tilemf {

// What the families share whose scores order a user's items, and predict no rating. A warm start
// trains such a model on its old pairs and the new ones together.
class RankingFamily : public Family {
 public:
  using Family::Family;

  bool ranks() const final { return true; }
  bool keeps_events() const final { return true; }
  void validate(const ModelOptions& /*options*/) const override {}
  Settings choose_warm_settings(const ModelOptions& options, const Ratings& ratings,
                                const Settings& old, bool small_update) const override;
  bool has_biases() const override { return false; }
  Scoring scoring(const Settings& settings, const RatingStats& stats) const override;

 protected:
  // given_or_default(), with the meaning of the values settled. Throws DataError if they cannot
  // have the one that is given.
  Settings with_values(const ModelOptions& options, const Ratings& ratings) const;
};

}  // namespace tilemf
