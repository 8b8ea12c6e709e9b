

#include <map>

#include <gmock/gmock.h>

#include "io/events/hold_out.h"
#include "parallel/evaluate/baselines.h"
#include "tests/support/files.h"
#include "tests/support/ratings.h"

namespace tilemf::test {
namespace {

template <class Value>
Store lattice(const Value& value) {
  std::vector<Event> ratings;
  for (uint32_t user = 0; user < 200; ++user) {
    for (uint32_t item = 0; item < 200; ++item) {
      if ((7 * user + 3 * item) % 5 < 2) {
        ratings.push_back({user, item, static_cast<float>(value(user, item))});
      }
    }
  }
  return store_of(ratings);
}

Store patterned_lattice() {
  return lattice([](uint32_t user, uint32_t item) { return 1 + (user % 7) * (item % 4) % 5; });
}

TEST(Folds, HoldEachRatingOnceInEqualParts) {
  const Store ratings = patterned_lattice();
  std::vector<int> sizes(3);
  std::map<std::pair<uint32_t, uint32_t>, int> places;
  const std::vector folds = random_folds(ratings.events, PairHash::of_ids(ratings.events, 7), 3);
  for (uint32_t fold = 0; fold < 3; ++fold) {
    folds.at(fold).for_each_user([&](uint32_t user, std::span<const Event> own) {
      for (const Event& event : own) {
        places[{user, event.item}] += int{event.held_out()};
        sizes[fold] += int{event.held_out()};
      }
    });
  }
  EXPECT_EQ(places.size(), ratings.size());
  EXPECT_THAT(places, testing::Each(testing::Pair(testing::_, 1)));
  EXPECT_EQ(sizes, (std::vector{5334, 5333, 5333}));
}

TEST(Baselines, BiasesExplainASumOfAUsersAndAnItemsTerm) {
  const Store ratings = lattice([](uint32_t user, uint32_t item) { return user % 3 + item % 4; });
  const TestSet itself(ratings, *ratings.users.ids, *ratings.items.ids);
  const Baselines baselines = score_baselines(ratings, itself);
  EXPECT_NEAR(baselines.mean.rmse(), ratings.stats.deviation, 1e-4);
  // Each row has 80 ratings, so shrinking leaves 5 / 85 of its term.
  EXPECT_NEAR(baselines.biases.rmse(), ratings.stats.deviation * 5 / 85, 2e-3);
}

}  // namespace
}  // namespace tilemf::test
