#include "core/families/bpmf/rating_rows.h"

#include <algorithm>

namespace tilemf::bpmf {

RatingRows::RatingRows(const Ratings& ratings, Role role)
    : ratings_(&ratings),
      role_(role),
      partners_(axis().counts, kLineFloats, kLookAhead),
      values_(axis().counts, kLineFloats, kLookAhead) {}

void RatingRows::fill(uint32_t stripe, const RatingStats& stats) {
  const double scale = unit_of(stats) > 0 ? 1 / unit_of(stats) : 0;
  const bool by_user = role_ == Role::kUsers;
  const Axis& other = by_user ? ratings_->items : ratings_->users;
  for (uint32_t row = axis().stripe_bounds[stripe]; row < axis().stripe_bounds[stripe + 1]; ++row) {
    std::ranges::fill(partners_.room(row), other.rows());
  }
  ratings_->for_each_in_stripe(
      by_user ? By::kUser : By::kItem, stripe, [&](uint32_t row, uint32_t partner, uint64_t place) {
        partners_.push_back(row, partner);
        values_.push_back(row, static_cast<float>((ratings_->value(place) - stats.mean) * scale));
      });
}

}  // namespace tilemf::bpmf
