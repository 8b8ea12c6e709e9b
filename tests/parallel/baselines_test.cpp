#include "parallel/evaluate/baselines.h"

#include <cmath>

#include <gtest/gtest.h>

#include "core/random.h"
#include "parallel/runtime/threads.h"
#include "tests/support/ratings.h"

namespace tilemf {
namespace {

// With 5 levels the store has codes, and with 1000 it has floats.
Store ratings_with_biases(uint32_t levels) {
  Random random(levels);
  std::vector<Event> ratings;
  for (uint32_t user = 0; user < 2000; ++user) {
    for (uint32_t item = 0; item < 400; ++item) {
      if (random.uniform() * (1 + item / 4.0 + user % 3) > 3) continue;
      const double share = (user % 7 / 7.0 + item % 5 / 5.0 + random.uniform()) / 3;
      ratings.push_back({user, item, static_cast<float>(std::floor(share * levels))});
    }
  }
  return test::store_of(ratings);
}

double error_of_plain_loops(const Ratings& ratings) {
  std::vector<double> users(ratings.users.rows());
  std::vector<double> items(ratings.items.rows());
  const double mean = ratings.stats.mean;
  for (int round = 0; round < 3; ++round) {
    std::ranges::fill(items, 0);
    test::for_each_rating(ratings, [&](const Event& r) {
      items[r.item] += (r.value - mean - users[r.user]) / (ratings.items.counts[r.item] + 5);
    });
    std::ranges::fill(users, 0);
    test::for_each_rating(ratings, [&](const Event& r) {
      users[r.user] += (r.value - mean - items[r.item]) / (ratings.users.counts[r.user] + 5);
    });
  }
  double squares = 0;
  test::for_each_rating(ratings, [&](const Event& r) {
    const double score = mean + users[r.user] + items[r.item];
    squares +=
        std::pow(r.value - std::clamp<double>(score, ratings.stats.min, ratings.stats.max), 2);
  });
  return std::sqrt(squares / static_cast<double>(ratings.size()));
}

TEST(BiasBaseline, IsThatOfPlainLoopsOnAnyThreads) {
  for (const uint32_t levels : {5, 1000}) {
    const Store ratings = ratings_with_biases(levels);
    ASSERT_GT(ratings.users.stripes(), 4);
    const TestSet itself(ratings, *ratings.users.ids, *ratings.items.ids);
    const auto error_on = [&](uint32_t threads) {
      double error = 0;
      with_threads(threads, [&] { error = score_baselines(ratings, itself).biases.rmse(); });
      return error;
    };
    EXPECT_NEAR(error_on(1) / error_of_plain_loops(ratings), 1, 1e-6);
    for (const uint32_t threads : {2, 3, 16}) EXPECT_EQ(error_on(threads), error_on(1));
  }
}

}  // namespace
}  // namespace tilemf
