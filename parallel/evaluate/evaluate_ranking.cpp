#include "parallel/evaluate/evaluate_ranking.h"

#include <algorithm>

#include "parallel/runtime/threads.h"

namespace tilemf {
namespace {

// By the test set's user row, as rows of the model.
std::vector<std::vector<uint32_t>> liked_items(const TestSet& test, float relevant_from) {
  const Ratings& ratings = test.ratings();
  std::vector<std::vector<uint32_t>> liked(ratings.users.rows());
  for_each_index(ratings.users.stripes(), [&](size_t stripe) {
    ratings.for_each_in_stripe(static_cast<uint32_t>(stripe), [&](const Rating& rating) {
      if (rating.value >= relevant_from) liked[rating.user].push_back(test.model_item(rating.item));
    });
  });
  return liked;
}

void judge_user(const Recommender& recommender, uint32_t user, const Ranking& ranking,
                std::vector<uint32_t> relevant, RankingQuality& quality) {
  const auto trained = recommender.rated().of(user);
  std::vector<uint32_t> rated(trained.begin(), trained.end());
  std::ranges::sort(rated);
  const auto is_rated = [&](uint32_t item) { return std::ranges::binary_search(rated, item); };
  std::erase_if(relevant, is_rated);
  if (relevant.empty()) return;
  std::ranges::sort(relevant);

  std::vector<uint32_t> list;
  for (const ScoredItem& entry : ranking) list.push_back(entry.item);
  quality.model.add(list, relevant, recommender.top());

  list.clear();
  for (const uint32_t item : recommender.candidates()) {
    if (list.size() == recommender.top()) break;
    if (!is_rated(item)) list.push_back(item);
  }
  quality.popular.add(list, relevant, recommender.top());
}

}  // namespace

RankingQuality evaluate_ranking(const Recommender& recommender, const TestSet& test,
                                float relevant_from) {
  std::vector<uint32_t> users;
  std::vector<std::vector<uint32_t>> liked;
  for (uint32_t row = 0; std::vector<uint32_t> & items : liked_items(test, relevant_from)) {
    const uint32_t user = test.model_user(row++);
    if (user == kUnknownRow || items.empty()) continue;
    users.push_back(user);
    liked.push_back(std::move(items));
  }

  const size_t batch = recommender.batch_users();
  std::vector<RankingQuality> by_batch(users.size() / batch + 1);
  for_each_range(users.size(), batch, [&](size_t begin, size_t end) {
    const auto rankings = recommender.recommend(std::span(users).subspan(begin, end - begin));
    for (size_t at = begin; at < end; ++at) {
      judge_user(recommender, users[at], rankings[at - begin], std::move(liked[at]),
                 by_batch[begin / batch]);
    }
  });
  RankingQuality total;
  for (const RankingQuality& part : by_batch) {
    total.model += part.model;
    total.popular += part.popular;
  }
  return total;
}

}  // namespace tilemf
