#include "core/families/als/family.h"
#include "core/model/feedback.h"
#include "parallel/learners/als/side.h"
#include "parallel/learners/learner.h"

namespace tilemf {
namespace als {
namespace {

Factorization start_with_extras(const Task& task) {
  Factorization model = starting_model(task);
  model.extras[kRatedItems].values[0] = static_cast<float>(model.items.rows());
  if (task.settings.values == Values::kCounts) {
    model.extras[kMeanWeight].values[0] =
        static_cast<float>(mean_strength(task.ratings, Values::kCounts));
  }
  return model;
}

// The mean of w t^2.
double loss_at_zero(const Ratings& ratings, Values values) {
  return values == Values::kStars ? mean_strength(ratings, values, 2) : 1;
}

// A thread takes one of this side's stripes, and so has its rows to itself.
SparseRows<Entry> entries_by_row(const Ratings& ratings, const Factorization& model, By by) {
  const Axis& own = by == By::kUser ? ratings.users : ratings.items;
  std::vector<float> levels;
  if (!ratings.codes.empty()) {
    for (const float level : ratings.values) levels.push_back(entry_value(level, model));
  }
  SparseRows<Entry> entries(own.counts, 1, kEntriesBeyond);
  for_each_index(own.stripes(), [&](size_t stripe) {
    ratings.for_each_in_stripe(
        by, static_cast<uint32_t>(stripe), [&](uint32_t row, uint32_t partner, uint64_t place) {
          entries.push_back(row, {partner, levels.empty() ? entry_value(ratings.value(place), model)
                                                          : levels[ratings.codes[place]]});
        });
  });
  return entries;
}

// The training loss that it reports is the objective, divided by the number of pairs.
class AlsLearner : public Learner {
 public:
  explicit AlsLearner(const Task& task)
      : user_features_(task.features_of(&Features::users)),
        item_features_(task.features_of(&Features::items)),
        pairs_(static_cast<double>(task.ratings.size())),
        model_(start_with_extras(task)),
        loss_at_zero_(loss_at_zero(task.ratings, task.settings.values)),
        users_(model_.users, task.ratings.users, entries_by_row(task.ratings, model_, By::kUser),
               task.settings.user_reg, task.settings, als::kernels_for(task.kernels.isa)),
        items_(model_.items, task.ratings.items, entries_by_row(task.ratings, model_, By::kItem),
               task.settings.item_reg, task.settings, als::kernels_for(task.kernels.isa)) {}

  // Users come last. The items' Gramian then stays diagonal, which makes a new user cheap to solve.
  std::vector<Score> run_epoch(uint32_t epoch) override {
    // They come first too. What is left of a random start then tells which items occur together,
    // which helps the lists, and not which user is which.
    if (epoch == 0) users_.improve(items_, rotate_to(items_).eigenvalues());
    const bool with_features = epoch >= kEpochsWithoutFeatures;
    improve(items_, users_, rotate_to(users_), with_features ? item_features_ : nullptr);
    double loss = items_.penalty(model_.users.rows());
    const Eigenbasis basis = rotate_to(items_);
    loss += improve(users_, items_, basis, with_features ? user_features_ : nullptr);
    std::ranges::copy(basis.eigenvalues(), model_.extras[kItemGramian].values.begin());
    return {{{MetricKind::kLoss}, loss_at_zero_ + loss / pairs_}};
  }

  Factorization& publish() override { return model_; }
  RunState state() override { return model_.parameters(); }

 private:
  // The map is fitted to rows that were solved without it. Fitted to rows that it has pulled, it
  // would find evidence for itself, even in features that are noise.
  static double improve(Side& side, const Side& fixed, const Eigenbasis& basis,
                        const SideFeatures* features) {
    const double loss = side.improve(fixed, basis.eigenvalues());
    if (features == nullptr) return loss;
    side.centre_on(*features);
    return side.improve(fixed, basis.eigenvalues());
  }

  Eigenbasis rotate_to(const Side& side) {
    Eigenbasis basis = side.eigenbasis();
    users_.rotate(basis);
    items_.rotate(basis);
    return basis;
  }

  // Until then the rows are mostly their random start.
  static constexpr uint32_t kEpochsWithoutFeatures = 2;

  const SideFeatures* user_features_;
  const SideFeatures* item_features_;
  double pairs_;
  Factorization model_;
  double loss_at_zero_;
  Side users_;
  Side items_;
};

class Factory : public LearnerFactory {
 public:
  std::unique_ptr<Learner> make(const Task& task) const override {
    return std::make_unique<AlsLearner>(task);
  }

  uint64_t bytes_needed(const Task& task) const override {
    const Ratings& ratings = task.ratings;
    return 2 * ratings.size() * sizeof(Entry) +
           Side::working_bytes(ratings.users.rows() + ratings.items.rows(), task.settings.rank);
  }

  uint32_t useful_threads(const Ratings& ratings, uint32_t threads) const override {
    return std::min({threads, ratings.users.rows(), ratings.items.rows()});
  }

  bool runs_on_cluster() const override { return false; }
};

}  // namespace
}  // namespace als

const LearnerFactory& als_learners() {
  static const als::Factory factory;
  return factory;
}

}  // namespace tilemf
