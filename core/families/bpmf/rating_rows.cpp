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
  for (uint32_t across = 0; across < other.stripes(); ++across) {
    const Block block = by_user ? ratings_->block(stripe, across) : ratings_->block(across, stripe);
    for (size_t at = 0; at < block.size(); ++at) {
      const uint32_t row = by_user ? block.user(at) : block.item(at);
      partners_.push_back(row, by_user ? block.item(at) : block.user(at));
      values_.push_back(row, static_cast<float>((block.value(at) - stats.mean) * scale));
    }
  }
}

}  // namespace tilemf::bpmf
