#include "parallel/evaluate/evaluate.h"

#include <algorithm>
#include <atomic>

#include "parallel/runtime/threads.h"

namespace tilemf {

TestSet::TestSet(const Ratings& ratings, const IdIndex& model_users, const IdIndex& model_items)
    : ratings_(ratings),
      model_users_(model_users.size()),
      model_items_(model_items.size()),
      users_(model_users.find_all(*ratings.users.ids)),
      items_(model_items.find_all(*ratings.items.ids)) {}

bool TestSet::is_foreign() const {
  const auto unknown = [](uint32_t row) { return row == kUnknownRow; };
  return std::ranges::all_of(users_, unknown) || std::ranges::all_of(items_, unknown);
}

ErrorSums TestSet::evaluate(const Factorization& model, const Kernels& kernels, uint32_t first_user,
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

SparseRows<uint32_t> TestSet::known_pairs() const {
  std::vector<uint32_t> counts(model_users_);
  for (uint32_t user = 0; user < users_.size(); ++user) {
    if (users_[user] != kUnknownRow) counts[users_[user]] = ratings_.users.counts[user];
  }
  SparseRows<uint32_t> pairs(counts);
  for_each_index(ratings_.users.stripes(), [&](size_t stripe) {
    ratings_.for_each_in_stripe(static_cast<uint32_t>(stripe), [&](const Rating& rating) {
      const uint32_t user = users_[rating.user];
      const uint32_t item = items_[rating.item];
      if (user != kUnknownRow && item != kUnknownRow) pairs.push_back(user, item);
    });
  });
  return pairs;
}

uint64_t TestSet::count_seen_pairs(const SeenItems& seen) const {
  const SparseRows<uint32_t> tested = known_pairs();
  std::atomic<uint64_t> shared = 0;
  for_each_index(seen.parts(), [&](size_t part) {
    SparseRows<uint32_t> scratch;
    std::vector<uint32_t> tested_by(model_items_, kUnknownRow);
    uint64_t found = 0;
    seen.visit(part, scratch, [&](uint32_t user, std::span<const uint32_t> items) {
      if (tested[user].empty()) return;
      for (const uint32_t item : tested[user]) tested_by[item] = user;
      for (const uint32_t item : items) found += int{tested_by[item] == user};
    });
    shared += found;
  });
  return shared;
}

}  // namespace tilemf
