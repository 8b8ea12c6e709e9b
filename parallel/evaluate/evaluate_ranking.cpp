#include "parallel/evaluate/evaluate_ranking.h"

#include <algorithm>

#include "parallel/evaluate/evaluate.h"

namespace tilemf {
namespace {

// Adds one user's list, and the list of the most rated items, to `quality`.
void judge_user(const Ranking& ranking, std::span<const uint32_t> by_popularity,
                std::span<const uint32_t> liked, std::span<const uint32_t> seen_items, uint32_t top,
                RankingQuality& quality) {
  std::vector<uint32_t> seen(seen_items.begin(), seen_items.end());
  std::ranges::sort(seen);
  const auto is_seen = [&](uint32_t item) { return std::ranges::binary_search(seen, item); };
  std::vector<uint32_t> relevant;
  std::ranges::remove_copy_if(liked, std::back_inserter(relevant), is_seen);
  if (relevant.empty()) return;
  std::ranges::sort(relevant);

  std::vector<uint32_t> list;
  for (const ScoredItem& entry : ranking) list.push_back(entry.item);
  quality.model.add(list, relevant, top);

  list.clear();
  for (const uint32_t item : by_popularity) {
    if (list.size() == top) break;
    if (!is_seen(item)) list.push_back(item);
  }
  quality.popular.add(list, relevant, top);
}

}  // namespace

RankingQuality evaluate_ranking(const Recommender& recommender, const UserView& view,
                                const TestSet& test, uint32_t top, float relevant_from) {
  const auto liked = rows_by_user<uint32_t>(test.ratings(), [&](const Rating& rating) {
    return rating.value >= relevant_from ? std::optional(test.model_item(rating.item))
                                         : std::nullopt;
  });
  std::vector<uint32_t> test_rows;
  std::vector<uint32_t> users;
  for (uint32_t row = 0; row < liked.rows(); ++row) {
    if (test.model_user(row) == kUnknownRow || liked[row].empty()) continue;
    test_rows.push_back(row);
    users.push_back(test.model_user(row));
  }

  const size_t batch = recommender.batch_users(top);
  std::vector<RankingQuality> by_batch(users.size() / batch + 1);
  for_each_range(users.size(), batch, [&](size_t begin, size_t end) {
    const auto rankings =
        recommender.recommend(view, std::span(users).subspan(begin, end - begin), top);
    for (size_t at = begin; at < end; ++at) {
      judge_user(rankings[at - begin], recommender.candidates(), liked[test_rows[at]],
                 view.seen[users[at]], top, by_batch[begin / batch]);
    }
  });
  RankingQuality total;
  for (const RankingQuality& part : by_batch) {
    total.model += part.model;
    total.popular += part.popular;
  }
  return total;
}

uint64_t bytes_to_evaluate_ranking(const TestSet& test) {
  constexpr uint64_t kPerUser = 32;  // the bounds of its liked items, and its two rows
  return test.ratings().size() * sizeof(uint32_t) + test.ratings().users.rows() * kPerUser;
}

}  // namespace tilemf
