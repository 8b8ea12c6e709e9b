#include "core/synth.h"

#include <algorithm>
#include <numeric>

#include <gtest/gtest.h>

namespace tilemf::test {
namespace {

// Each user's and each item's number of ratings, in rising order.
struct GeneratedCounts {
  explicit GeneratedCounts(const SynthShape& shape) : items(shape.items) {
    const Synthesizer synthesizer(shape, 1);
    const EventReader read = synthesizer.reader();
    for (uint32_t user = 0; user < shape.users; ++user) {
      const std::span<const Event> own = read(user);
      users.push_back(static_cast<uint32_t>(own.size()));
      int64_t last = -1;
      for (const Event& event : own) {
        ++items[event.item];
        repeats += event.item <= last ? 1 : 0;
        last = event.item;
      }
    }
    std::ranges::sort(users);
    std::ranges::sort(items);
  }

  std::vector<uint32_t> users;
  std::vector<uint32_t> items;
  uint64_t repeats = 0;
};

// The expected figures are third parties' counts of the real set.
TEST(Synthesizer, HasTheShapeOfMovieLens25M) {
  const auto [users, items, repeats] =
      GeneratedCounts(*std::ranges::find(movielens_shapes(), "ml-25m", &SynthShape::name));
  EXPECT_EQ(repeats, 0);
  EXPECT_EQ(std::reduce(users.begin(), users.end()), 25'000'095);
  EXPECT_EQ(users.front(), 20);
  EXPECT_EQ(users[users.size() / 2], 71);
  EXPECT_EQ(users.back(), 32'202);

  EXPECT_EQ(items.front(), 1);
  EXPECT_EQ(items[items.size() / 4], 2);
  EXPECT_EQ(items[items.size() / 2], 6);
  EXPECT_NEAR(items[items.size() * 3 / 4], 36, 1);
  EXPECT_NEAR(items.back(), 81'491, 0.05 * 81'491);
  EXPECT_NEAR(std::reduce(items.end() - 590, items.end()) / 25e6, 0.476, 0.003);
}

TEST(Synthesizer, IsExactFromTheSparsestShapesToFullOnes) {
  for (const uint32_t users : {1, 2, 7, 300}) {
    for (const uint32_t items : {1, 3, 64, 500}) {
      const uint64_t fewest = std::max(users, items);
      const uint64_t most = uint64_t{users} * items;
      for (const uint64_t ratings : {fewest, (7 * fewest + most) / 8, most}) {
        SCOPED_TRACE(testing::Message() << users << " by " << items << ", " << ratings);
        const GeneratedCounts counts(custom_shape(users, items, ratings));
        EXPECT_EQ(std::reduce(counts.items.begin(), counts.items.end()), ratings);
        EXPECT_GT(counts.users.front(), 0);
        EXPECT_GT(counts.items.front(), 0);
        EXPECT_EQ(counts.repeats, 0);
      }
    }
  }
}

}  // namespace
}  // namespace tilemf::test
