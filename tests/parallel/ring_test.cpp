#include "parallel/schedule/ring.h"

#include <numeric>

#include <gmock/gmock.h>

namespace tilemf::test {
namespace {

// Calls check(ring, size, user_stripes, item_stripes), also with more processes than stripes.
template <class Check>
void for_many_rings(Check check) {
  std::vector<uint32_t> bounds(40);
  std::iota(bounds.begin(), bounds.end(), 0);
  for (const uint32_t users : {1, 3, 16}) {
    for (const uint32_t items : {1, 5, 32}) {
      Ratings ratings;
      ratings.users.stripe_bounds = std::span(bounds).first(users + 1);
      ratings.items.stripe_bounds = std::span(bounds).first(items + 1);
      for (const uint32_t size : {1, 2, 3, 4, 7, 20}) {
        SCOPED_TRACE(testing::Message() << size << " on " << users << " x " << items);
        check(Ring(ratings, size), size, users, items);
      }
    }
  }
}

TEST(Ring, PlansEachBlockOnceForTheOwnerOfItsUsers) {
  for_many_rings([](const Ring& ring, uint32_t size, uint32_t users, uint32_t items) {
    for (const uint32_t epoch : {0, 1, 9}) {
      std::vector<int> visits(size_t{users} * items);
      for (uint32_t at = 0; at < size * ring.stages(); ++at) {
        const Band own = ring.users(at % size);
        const EpochPlan plan = ring.plan(at % size, epoch, at / size, 1);
        for (const Pass& pass : plan.passes) {
          ASSERT_TRUE(pass.user_stripe >= own.first && pass.user_stripe < own.end);
          for (const uint32_t item : std::span(plan.item_order).subspan(pass.first, pass.blocks)) {
            ++visits[pass.user_stripe * items + item];
          }
        }
      }
      EXPECT_THAT(visits, testing::Each(1));
    }
  });
}

TEST(Ring, EachStageTrainsItemsThatHaveArrived) {
  for_many_rings([](const Ring& ring, uint32_t size, uint32_t /*users*/, uint32_t /*items*/) {
    for (uint32_t at = 0; at < size * ring.stages(); ++at) {
      const uint32_t process = at % size;
      const uint32_t stage = at / size;
      const Band now = ring.items(process, 5, stage);
      const Band before = stage >= 2 ? ring.items(ring.above(process), 5, stage - 2)
                                     : ring.items(process, 4, ring.stages() - 2 + stage);
      EXPECT_EQ(std::pair(now.first, now.end), std::pair(before.first, before.end));
    }
  });
}

}  // namespace
}  // namespace tilemf::test
