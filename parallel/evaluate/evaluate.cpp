#include "parallel/evaluate/evaluate.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/ratings/by_user.h"
#include "parallel/runtime/threads.h"

namespace tilemf {

TestSet::TestSet(const Ratings& ratings, const IdList& model_users, const IdList& model_items)
    : ratings_(ratings),
      users_(IdIndex(model_users).find_all(*ratings.users.ids)),
      items_(IdIndex(model_items).find_all(*ratings.items.ids)) {}

bool TestSet::is_foreign() const {
  const auto unknown = [](uint32_t row) { return row == kUnknownRow; };
  return std::ranges::all_of(users_, unknown) || std::ranges::all_of(items_, unknown);
}

ErrorSums TestSet::evaluate(const Model& model, const Kernels& kernels, uint32_t first_user,
                            uint64_t end_user) const {
  std::vector<ErrorSums> by_stripe(ratings_.users.stripes());
  for_each_index(by_stripe.size(), [&](size_t stripe) {
    ErrorSums sums;
    std::vector<uint32_t> users;
    std::vector<uint32_t> items;
    std::vector<float> truths;
    std::vector<float> predictions;
    for (uint32_t item_stripe = 0; item_stripe < ratings_.items.stripes(); ++item_stripe) {
      const Block block = ratings_.block(static_cast<uint32_t>(stripe), item_stripe);
      users.resize(block.size());
      items.resize(block.size());
      truths.resize(block.size());
      size_t size = 0;
      for (size_t at = 0; at < block.size(); ++at) {
        const uint32_t user = users[size] = users_[block.user(at)];
        items[size] = items_[block.item(at)];
        truths[size] = block.value(at);
        size += int{user >= first_user && user < end_user};
      }
      users.resize(size);
      items.resize(size);
      predictions.resize(size);
      predict(model, kernels, users, items, predictions);
      for (size_t at = 0; at < size; ++at) sums.add(truths[at], predictions[at]);
      sums.unknown_users += std::ranges::count(users, kUnknownRow);
      sums.unknown_items += std::ranges::count(items, kUnknownRow);
    }
    by_stripe[stripe] = sums;
  });
  ErrorSums total;
  for (const ErrorSums& sums : by_stripe) total += sums;
  return total;
}

uint64_t TestSet::count_shared_pairs(const Ratings& training) const {
  // These ratings' items, listed by the training row of their user.
  std::vector<uint64_t> ends(size_t{training.users.rows()} + 1);
  for (uint32_t user = 0; user < users_.size(); ++user) {
    if (users_[user] < training.users.rows()) ends[users_[user] + 1] = ratings_.users.counts[user];
  }
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  const std::vector<uint64_t> starts = ends;
  std::vector<uint32_t> tested(ends.back());
  for_each_index(ratings_.users.stripes(), [&](size_t stripe) {
    ratings_.for_each_in_stripe(static_cast<uint32_t>(stripe), [&](const Rating& rating) {
      const uint32_t user = users_[rating.user];
      if (user < training.users.rows()) {
        tested[ends[user]++] = std::min(items_[rating.item], training.items.rows());
      }
    });
  });

  std::atomic<uint64_t> shared = 0;
  for_each_index(training.users.stripes(), [&](size_t stripe) {
    std::vector<uint32_t> trained;
    gather_by_user(training, static_cast<uint32_t>(stripe), trained,
                   [](const Rating& rating) { return rating.item; });
    std::vector<uint32_t> tested_by(size_t{training.items.rows()} + 1, kUnknownRow);
    const uint32_t* item = trained.data();
    uint64_t found = 0;
    const auto bounds = training.users.stripe_bounds;
    for (uint32_t user = bounds[stripe]; user < bounds[stripe + 1]; ++user) {
      for (uint64_t at = starts[user]; at < ends[user]; ++at) tested_by[tested[at]] = user;
      for (uint32_t n = 0; n < training.users.counts[user]; ++n)
        found += int{tested_by[*item++] == user};
    }
    shared += found;
  });
  return shared;
}

}  // namespace tilemf
