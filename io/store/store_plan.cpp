#include "io/store/store_plan.h"

#include <algorithm>
#include <cassert>
#include <numeric>
#include <utility>

#include <tbb/parallel_invoke.h>

#include "core/ratings/stripes.h"

namespace tilemf {
namespace {

PlannedAxis plan_axis(const IdList& ids, std::span<const uint64_t> counts, uint32_t stripes) {
  StripePlan plan = plan_stripes(ids, counts, stripes);
  PlannedAxis axis{{}, {}, std::move(plan.bounds), std::vector<uint32_t>(ids.size())};
  axis.ids.form = ids.form;
  for (const uint32_t number : plan.order) {
    axis.rows[number] = axis.ids.size();
    axis.ids.push_back(ids[number]);
    axis.counts.push_back(static_cast<uint32_t>(counts[number]));
  }
  return axis;
}

}  // namespace

uint64_t PlannedAxis::ratings_in(uint32_t stripe) const {
  return std::accumulate(counts.begin() + bounds[stripe], counts.begin() + bounds[stripe + 1],
                         uint64_t{0});
}

uint64_t PlannedAxis::ratings_in_largest_stripe() const {
  uint64_t largest = 0;
  for (uint32_t stripe = 0; stripe < stripes(); ++stripe)
    largest = std::max(largest, ratings_in(stripe));
  return largest;
}

StorePlan::StorePlan(Census counted, const IdList& user_ids, const IdList& item_ids)
    : census(std::move(counted)) {
  assert(census.ratings > 0);
  const auto user_counts = std::exchange(census.user_counts, {});
  const auto item_counts = std::exchange(census.item_counts, {});
  const auto rated = [](const std::vector<uint64_t>& counts) {
    return static_cast<uint32_t>(std::ssize(counts) - std::ranges::count(counts, 0));
  };
  const Grid grid = choose_grid(census.ratings, rated(user_counts), rated(item_counts));
  tbb::parallel_invoke([&] { users = plan_axis(user_ids, user_counts, grid.user_stripes); },
                       [&] { items = plan_axis(item_ids, item_counts, grid.item_stripes); });
}

uint64_t StorePlan::column_bytes() const {
  return census.ratings *
         (2 * sizeof(uint16_t) + (census.levels.empty() ? sizeof(float) : 1) +
          sizeof(uint32_t) * (int{census.has_times} + int{census.has_high_times()}));
}

}  // namespace tilemf
