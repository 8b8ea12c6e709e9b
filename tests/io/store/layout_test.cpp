#include <map>
#include <numeric>

#include <gtest/gtest.h>

#include "core/random.h"
#include "io/store/write_ratings.h"
#include "tests/support/ratings.h"

namespace tilemf {
namespace {

TEST(StoreLayout, KeepsEveryValueExactlyWithAndWithoutCodes) {
  for (const uint32_t levels : {1, 256, 257, 50'000}) {
    Random random(levels);
    std::vector<Event> ratings;
    std::map<std::pair<std::string, std::string>, float> expected;
    for (uint32_t at = 0; at < 30'000; ++at) {
      const Event rating{at / 50, at % 50 * 7 + random.below(7),
                         static_cast<float>(at % levels) * 0.1F - 3};
      ratings.push_back(rating);
      expected[{std::to_string(rating.user), std::to_string(rating.item)}] = rating.value;
    }
    const Store store = test::store_of(ratings);
    EXPECT_EQ(store.codes.empty(), levels > kMaxLevels);
    decltype(expected) found;
    test::for_each_rating(store, [&](const Event& rating) {
      found[{std::string((*store.users.ids)[rating.user]),
             std::string((*store.items.ids)[rating.item])}] = rating.value;
    });
    EXPECT_EQ(store.size(), ratings.size());
    EXPECT_TRUE(found == expected) << levels;
  }
}

TEST(StoreLayout, BalancesStripesByRatingCount) {
  const Store store = synthesize_store(custom_shape(4000, 2000, 400'000), 1);
  for (const Axis& axis : {store.users, store.items}) {
    ASSERT_GT(axis.stripes(), 4);
    const double even = static_cast<double>(store.size()) / axis.stripes();
    for (uint32_t stripe = 0; stripe < axis.stripes(); ++stripe) {
      EXPECT_NEAR(std::accumulate(axis.counts.begin() + axis.stripe_bounds[stripe],
                                  axis.counts.begin() + axis.stripe_bounds[stripe + 1], 0.0),
                  even, even * 0.01);
    }
  }
}

TEST(StoreLayout, AddressesBlocksPast32Bits) {
  constexpr uint64_t kFar = (uint64_t{1} << 32) + 5;
  // That many fans, and as many single ratings.
  const BlockStart starts[] = {{0, 0}, {(kFanSize + 1) * kFar, 2 * kFar}};
  const uint32_t bounds[] = {0, 1};
  Ratings ratings;
  ratings.users.stripe_bounds = ratings.items.stripe_bounds = bounds;
  ratings.block_starts = starts;
  EXPECT_EQ(ratings.block(0, 0).fans, 4'294'967'301);
  EXPECT_EQ(ratings.block(0, 0).size(), 21'474'836'505);
}

}  // namespace
}  // namespace tilemf
