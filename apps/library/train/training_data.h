#pragma once

#include <optional>

#include "apps/library/data/dataset.h"
#include "apps/library/data/features.h"
#include "parallel/evaluate/evaluate.h"

namespace tilemf {

// Where validation ratings come from: their own source, a share of the data, or nowhere.
struct ValidationSource {
  std::optional<Data> valid;
  std::optional<double> holdout;

  bool given() const { return valid || holdout; }
  // For a message.
  std::string name() const { return valid ? name_of(*valid) : option("holdout"); }
  // Throws UsageError.
  void validate(const Data& data) const;
};

struct TrainingData {
  Store train;
  std::optional<Store> valid{};
  bool is_holdout = false;  // the validation ratings were taken out of the data
  Features features{};      // matched to `train`

  // The validation ratings, matched to a model with these rows. This must stay in place meanwhile.
  std::optional<TestSet> match_valid(const IdList& users, const IdList& items) const;
  std::optional<TestSet> match_valid() const {
    return match_valid(features.user_ids(train), features.item_ids(train));
  }
  // What each user of a model of these has rated.
  SeenItems seen() const { return SeenItems(train, train.owner, features.user_ids(train).size()); }
  // Throws if a file of either was changed in place.
  void check_unchanged() const;
};

TrainingData load_training_data(const Data& data, const ValidationSource& source, uint64_t seed,
                                Call& call);

}  // namespace tilemf
