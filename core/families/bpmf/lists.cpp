#include "core/families/bpmf/lists.h"

#include <algorithm>

namespace tilemf::bpmf {

Lists::Lists(const Ratings& ratings, Role role)
    : ratings_(&ratings), role_(role), counts_(axis().counts), starts_{0} {
  starts_.reserve(size_t{rows()} + 1);
  for (const uint32_t count : counts_) starts_.push_back(starts_.back() + padded(count));
  partners_ = Buffer<uint32_t>(starts_.back() + kLookAhead);
  values_ = Buffer<float>(starts_.back() + kLookAhead);
}

void Lists::fill(uint32_t stripe, const RatingStats& stats) {
  const double scale = unit_of(stats) > 0 ? 1 / unit_of(stats) : 0;
  const bool by_user = role_ == Role::kUsers;
  const Axis& other = by_user ? ratings_->items : ratings_->users;
  const Range range{axis().stripe_bounds[stripe], axis().stripe_bounds[stripe + 1]};
  std::fill(&partners_[starts_[range.first]], &partners_[starts_[range.last]], other.rows());

  std::vector<uint64_t> ends(starts_.begin() + range.first, starts_.begin() + range.last);
  for (uint32_t across = 0; across < other.stripes(); ++across) {
    const Block block = by_user ? ratings_->block(stripe, across) : ratings_->block(across, stripe);
    for (size_t at = 0; at < block.size(); ++at) {
      const uint64_t place = ends[(by_user ? block.user(at) : block.item(at)) - range.first]++;
      partners_[place] = by_user ? block.item(at) : block.user(at);
      values_[place] = static_cast<float>((block.value(at) - stats.mean) * scale);
    }
  }
}

}  // namespace tilemf::bpmf
