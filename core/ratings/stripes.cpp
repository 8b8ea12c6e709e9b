#include "core/ratings/stripes.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>
#include <functional>
#include <queue>

#include "core/ratings/ratings.h"

namespace tilemf {
namespace {

// A thread keeps one user stripe in its L2 cache, and streams the items past it. At rank 128 this
// many rows take 512 KiB. Fewer would shorten each item's run, and fetch its row more often.
constexpr uint64_t kUsersPerStripe = 1024;
// Enough work to hide the hand-over of a stripe between threads.
constexpr uint64_t kRatingsPerBlock = 768;
// With more, the most rated item would fill its stripe, and no more threads could work at once.
constexpr uint64_t kUsefulItemStripes = 128;

uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

// The first eight bytes as a number, which sorts as they do.
uint64_t leading_bytes(std::string_view id) {
  uint64_t number = 0;
  for (size_t at = 0; at < sizeof number; ++at) {
    number = number << 8 | (at < id.size() ? static_cast<uint8_t>(id[at]) : 0);
  }
  return number;
}

}  // namespace

Grid choose_grid(uint64_t ratings, uint32_t users, uint32_t items) {
  const uint64_t blocks = std::max<uint64_t>(1, ratings / kRatingsPerBlock);
  const uint64_t side =
      std::min(kUsefulItemStripes, std::bit_floor(static_cast<uint64_t>(std::sqrt(blocks))));
  const uint64_t for_cache = std::min(divide_up(users, kUsersPerStripe), blocks / side);
  // Whole multiples keep the usual thread counts busy to the end of an epoch.
  const uint64_t multiple = divide_up(side, 4);
  const uint64_t user_stripes = divide_up(std::max(side, for_cache), multiple) * multiple;
  const auto fit = [](uint64_t stripes, uint32_t rows) {
    return static_cast<uint32_t>(
        std::clamp<uint64_t>(stripes, divide_up(rows, kMaxStripeRows / 2), rows));
  };
  return {fit(user_stripes, users), fit(side, items)};
}

StripePlan plan_stripes(const IdList& ids, std::span<const uint32_t> counts, uint32_t stripes) {
  // Many counts tie. The start of an id mostly decides then, so it is kept at hand.
  struct Candidate {
    uint64_t count;
    uint64_t start;
    uint32_t entry;
  };
  std::vector<Candidate> by_count;
  for (uint32_t entry = 0; entry < ids.size(); ++entry) {
    if (counts[entry] > 0) by_count.push_back({counts[entry], leading_bytes(ids[entry]), entry});
  }
  std::ranges::sort(by_count, [&](const Candidate& a, const Candidate& b) {
    if (a.count != b.count) return a.count > b.count;
    return a.start != b.start ? a.start < b.start : ids[a.entry] < ids[b.entry];
  });

  // Longest first, each to the lightest stripe that has room.
  using Load = std::pair<uint64_t, uint32_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  for (uint32_t stripe = 0; stripe < stripes; ++stripe) lightest.emplace(0, stripe);
  std::vector<std::vector<uint32_t>> members(stripes);
  for (const auto& [count, start, entry] : by_count) {
    assert(!lightest.empty());
    const auto [load, stripe] = lightest.top();
    lightest.pop();
    members[stripe].push_back(entry);
    if (members[stripe].size() < kMaxStripeRows) lightest.emplace(load + count, stripe);
  }

  StripePlan plan{.order = {}, .bounds = {0}};
  for (const auto& stripe : members) {
    plan.order.insert(plan.order.end(), stripe.begin(), stripe.end());
    plan.bounds.push_back(static_cast<uint32_t>(plan.order.size()));
  }
  return plan;
}

}  // namespace tilemf
