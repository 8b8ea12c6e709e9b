#include "parallel/evaluate/evaluate_ranking.h"

#include <algorithm>

#include "core/random.h"

namespace tilemf {
namespace {

constexpr size_t kUsersPerTask = 1024;

// The items of one user at a time, for lookups in constant time.
class ItemMarks {
 public:
  explicit ItemMarks(size_t items) : marked_(items) {}

  void replace(std::span<const uint32_t> items) {
    for (const uint32_t item : items_) marked_[item] = false;
    for (const uint32_t item : items) marked_[item] = true;
    items_ = items;
  }
  bool has(uint32_t item) const { return item != kUnknownRow && marked_[item]; }

 private:
  std::vector<bool> marked_;
  std::span<const uint32_t> items_;
};

}  // namespace

RankingTest::RankingTest(const TestSet& test, const SparseRows<uint32_t>& seen, float relevant_from)
    : items_(test.model_items()),
      seen_(seen),
      relevant_(rows_by_user<uint32_t>(test.ratings(), [&](const Rating& rating) {
        const bool liked = rating.value >= relevant_from || !test.ratings().stats.has_values;
        return liked && test.model_user(rating.user) != kUnknownRow
                   ? std::optional(test.model_item(rating.item))
                   : std::nullopt;
      })) {
  for_each_range(relevant_.rows(), kUsersPerTask, [&](size_t begin, size_t end) {
    ItemMarks trained(items_);
    for (auto row = static_cast<uint32_t>(begin); row < end; ++row) {
      if (relevant_[row].empty()) continue;
      trained.replace(seen[test.model_user(row)]);
      relevant_.erase_if(row, [&](uint32_t item) { return trained.has(item); });
      std::ranges::sort(relevant_.room(row).first(relevant_[row].size()));
    }
  });
  for (uint32_t row = 0; row < relevant_.rows(); ++row) {
    if (!relevant_[row].empty()) users_.push_back({row, test.model_user(row)});
  }
}

uint64_t RankingTest::bytes_for(const TestSet& test) {
  constexpr uint64_t kPerUser = 32;  // the bounds of its relevant items, and its two rows
  return test.ratings().size() * sizeof(uint32_t) + test.ratings().users.rows() * kPerUser;
}

void RankingTest::shuffle(uint64_t seed) {
  Random(stream_key(seed, Purpose::kJudged)).shuffle(std::span(users_));
}

template <class JudgeSome>
RankingMeans RankingTest::judge_batches(size_t count, size_t batch,
                                        const JudgeSome& judge_some) const {
  std::vector<RankingMeans> by_batch(count / batch + 1);
  for_each_range(count, batch, [&](size_t begin, size_t end) {
    judge_some(std::span(users_).subspan(begin, end - begin), by_batch[begin / batch]);
  });
  RankingMeans total;
  for (const RankingMeans& part : by_batch) total += part;
  return total;
}

RankingMeans RankingTest::judge(const Recommender& recommender, const Factors& users, uint32_t top,
                                size_t most_users) const {
  const auto judge_some = [&](std::span<const User> some, RankingMeans& means) {
    std::vector<uint32_t> rows;
    for (const User& user : some) rows.push_back(user.in_model);
    const std::vector<Ranking> rankings = recommender.recommend({users, seen_}, rows, top);
    std::vector<uint32_t> list;
    for (size_t at = 0; at < some.size(); ++at) {
      list.clear();
      for (const ScoredItem& entry : rankings[at]) list.push_back(entry.item);
      means.add(list, relevant_[some[at].in_test], top);
    }
  };
  return judge_batches(std::min(most_users, users_.size()), recommender.batch_users(top),
                       judge_some);
}

RankingMeans RankingTest::judge_popular(std::span<const uint32_t> candidates, uint32_t top) const {
  return judge_batches(users_.size(), kUsersPerTask,
                       [&](std::span<const User> some, RankingMeans& means) {
                         ItemMarks trained(items_);
                         std::vector<uint32_t> list;
                         for (const User& user : some) {
                           trained.replace(seen_[user.in_model]);
                           list.clear();
                           for (size_t at = 0; at < candidates.size() && list.size() < top; ++at) {
                             if (!trained.has(candidates[at])) list.push_back(candidates[at]);
                           }
                           means.add(list, relevant_[user.in_test], top);
                         }
                       });
}

}  // namespace tilemf
