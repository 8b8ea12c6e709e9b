#pragma once

#include "core/ranking/metrics.h"
#include "core/ranking/recommender.h"
#include "parallel/evaluate/evaluate.h"

namespace tilemf {

// The users whose lists a test set can judge: the known ones who have a relevant item. That is one
// which they rated `relevant_from` or higher in the test set, and not at all in training. An item
// that the model does not know is a miss.
class RankingTest {
 public:
  // `seen` must outlive this. In ratings without values, every pair is relevant.
  RankingTest(const TestSet& test, const SparseRows<uint32_t>& seen, float relevant_from);
  static uint64_t bytes_for(const TestSet& test);

  size_t users() const { return users_.size(); }
  // Puts the users in a seeded random order, so that the first few are a sample.
  void shuffle(uint64_t seed);

  // Judges the lists of the first `most_users`. The result does not depend on the number of
  // threads.
  RankingMeans judge(const Recommender& recommender, const Factors& users, uint32_t top,
                     size_t most_users = SIZE_MAX) const;
  // The same for all users' lists of the first `candidates` that they have not rated.
  RankingMeans judge_popular(std::span<const uint32_t> candidates, uint32_t top) const;

 private:
  struct User {
    uint32_t in_test;
    uint32_t in_model;
  };

  // Adds up what judge_some(users, means) finds for each batch of the first `count` users.
  template <class JudgeSome>
  RankingMeans judge_batches(size_t count, size_t batch, const JudgeSome& judge_some) const;

  uint32_t items_;
  const SparseRows<uint32_t>& seen_;
  SparseRows<uint32_t> relevant_;  // sorted item rows of the model, by the test set's users
  std::vector<User> users_;
};

}  // namespace tilemf
