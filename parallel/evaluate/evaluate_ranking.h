#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "core/ranking/recommender.h"
#include "parallel/evaluate/evaluate.h"
#include "tilemf/data.h"
#include "tilemf/metric.h"

namespace tilemf {

// The ranking metrics that one list has, with binary relevance. docs/evaluating.md defines them.
inline constexpr std::array kListMetrics{MetricKind::kPrecision, MetricKind::kRecall,
                                         MetricKind::kNdcg,      MetricKind::kHitRate,
                                         MetricKind::kMap,       MetricKind::kMrr};
using ListFigures = std::array<double, kListMetrics.size()>;

// Those of the first `top` items of a list. `relevant` is sorted and not empty.
ListFigures figures_of(const Ranking& list, std::span<const uint32_t> relevant, uint32_t top);

// The users whose lists a test set can judge: the known ones who have a relevant item. That is one
// which they rated `relevant_from` or higher in the test set, and not at all in training. An item
// that the model does not know is a miss.
class RankingTest {
 public:
  // `events` are the model's. In ratings without values, every pair is relevant.
  RankingTest(const TestSet& test, const Events& events, float relevant_from);
  static uint64_t bytes_for(const TestSet& test);

  size_t users() const { return users_.size(); }
  // Puts the users in a seeded random order, so that the first few are a sample.
  void shuffle(uint64_t seed);

  // By cut-off: the means of kListMetrics, which are NaN without users, and then the coverage.
  using Verdict = std::vector<std::vector<Score>>;
  // Gets a user's row in the test set, their number of relevant items, and their figures at each
  // cut-off. Threads call it at once.
  using EachUser = std::function<void(uint32_t, size_t, std::span<const ListFigures>)>;

  // These do not depend on the number of threads. They judge the first `most_users`.
  Verdict judge(const Recommender& recommender, const Factors& users,
                std::span<const uint32_t> tops, size_t most_users = SIZE_MAX,
                const EachUser& each = {}) const;
  Verdict judge_popular(const Factors& items, std::span<const uint32_t> candidates,
                        std::span<const uint32_t> tops, size_t most_users = SIZE_MAX) const;

 private:
  struct User {
    uint32_t in_test;
    uint32_t in_model;
  };

  // Judges what make_lists(users) gives for each batch of the first `count` users.
  Verdict judge_batches(
      size_t count, size_t batch, std::span<const uint32_t> tops,
      const std::function<std::vector<Ranking>(std::span<const User>)>& make_lists,
      const EachUser& each) const;

  uint32_t items_;
  Events trained_;                 // the model's events that were not held out
  SparseRows<uint32_t> relevant_;  // sorted item rows of the model, by its user rows
  std::vector<User> users_;
};

// One score of a verdict for one cut-off.
Score score_in(const RankingTest::Verdict& verdict, Metric metric);

}  // namespace tilemf
