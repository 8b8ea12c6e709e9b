// BPR's real sampler on the real schedule. It changes rows outside a block's own item stripe.
#include <numeric>

#include <gtest/gtest.h>

#include "core/families/bpr/sampler.h"
#include "parallel/schedule/schedule.h"

namespace tilemf::bpr {
namespace {

constexpr uint32_t kStripeRows = 3;
constexpr uint32_t kStripes = 9;
constexpr uint32_t kRows = kStripes * kStripeRows;

// Every user has every item.
class FullGrid {
 public:
  FullGrid() {
    for (uint32_t stripe = 0; stripe <= kStripes; ++stripe) bounds_.push_back(stripe * kStripeRows);
    for (uint64_t at = 0; at <= uint64_t{kRows} * kRows; ++at) {
      if (at % (kStripeRows * kStripeRows) == 0) starts_.push_back({at, at});
      users_.push_back(static_cast<uint16_t>(at % kStripeRows));
      items_.push_back(static_cast<uint16_t>(at / kStripeRows % kStripeRows));
    }
  }

  Ratings ratings() const {
    const Axis axis{nullptr, counts_, bounds_};
    return {{.ratings = values_.size()}, axis, axis, starts_, users_, items_, {}, values_};
  }

 private:
  std::vector<uint32_t> counts_ = std::vector(kRows, kRows);
  std::vector<uint32_t> bounds_;
  std::vector<BlockStart> starts_;
  std::vector<uint16_t> users_;
  std::vector<uint16_t> items_;
  std::vector<float> values_ = std::vector(kRows * kRows, 1.0F);
};

// The kernel touches a triple's rows and nothing else. This does too, and the order shows.
float mix_rows(const Step& /*step*/, const Batch& batch) {
  for (const auto& [user, positive, negative] : std::span(batch.triples, batch.size + 3)) {
    *user = (*user + *positive - *negative) / 2;
    *positive = (*positive + *user) / 2 + 1;
    *negative = (*negative - *user) / 2;
  }
  return 0;
}

std::vector<float> rows_after_epochs(uint32_t threads) {
  const FullGrid grid;
  const Ratings ratings = grid.ratings();
  std::vector<float> rows(2 * kRows);
  std::iota(rows.begin(), rows.end(), 0);
  const Sampler sampler(ratings, Values::kIgnore, 1, std::span(rows).first(kRows),
                        std::span(rows).last(kRows), mix_rows);
  for (uint32_t epoch = 0; epoch < 20; ++epoch) {
    const std::vector<StripePair> pairs = pair_stripes(kStripes, epoch);
    const EpochPlan plan = plan_epoch(ratings, 1, epoch, 2);
    EpochRun run(plan, Scheduler::kDsgd);
    std::vector<std::jthread> workers(threads);
    for (std::jthread& worker : workers) {
      worker = std::jthread([&] {
        run.work([&](uint32_t pass, uint32_t users, uint32_t pair) {
          sampler.take_steps(users, pairs[pair], {.stride = 1}, mix(pass) + pair);
        });
      });
    }
  }
  return rows;
}

TEST(BprRaces, DsgdGivesTheSerialResult) {
  for (const uint32_t threads : {2, 5}) EXPECT_EQ(rows_after_epochs(threads), rows_after_epochs(1));
}

}  // namespace
}  // namespace tilemf::bpr
