#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/buffer.h"
#include "core/model/factorization.h"
#include "core/ratings/ratings.h"
#include "core/ratings/sparse_rows.h"

namespace tilemf::bpmf {

enum class Role { kUsers, kItems };

// Rows [first, last).
struct Range {
  uint32_t first = 0;
  uint32_t last = 0;
};

constexpr size_t padded(size_t ratings) {
  return (ratings + kLineFloats - 1) / kLineFloats * kLineFloats;
}

// Both arrays of a row can be read this far past its padded end, which spares prefetches a test.
inline constexpr size_t kLookAhead = 256;

// One row's ratings. A partner is the row on the other side. Both arrays are aligned, and padded to
// whole lines with the value 0 and the partner one past the last.
struct RatingRow {
  const uint32_t* partners = nullptr;
  const float* values = nullptr;
  uint32_t size = 0;
};

// The chain works in this unit, so that its priors suit any scale. Ratings that are all equal, or
// too close for a float to hold the inverse, have none: the model is then their mean.
inline double unit_of(const RatingStats& stats) {
  return stats.deviation >= std::numeric_limits<float>::min() ? stats.deviation : 0;
}

// The ratings by user, or by item, as (rating - mean) / unit.
class RatingRows {
 public:
  // Empty until fill() has been called for each stripe. `ratings` must outlive it.
  RatingRows(const Ratings& ratings, Role role);

  // `stats` gives the mean and the unit. Different stripes may be filled at once.
  void fill(uint32_t stripe, const RatingStats& stats);

  const Axis& axis() const { return role_ == Role::kUsers ? ratings_->users : ratings_->items; }
  uint32_t rows() const { return axis().rows(); }
  RatingRow operator[](uint32_t row) const {
    return {partners_[row].data(), values_[row].data(), static_cast<uint32_t>(values_[row].size())};
  }
  // The first partners of a row that comes a little after this one, whose data should be
  // prefetched. A short row has too few reads of its own to overlap their cache misses.
  std::span<const uint32_t> partners_ahead_of(uint32_t row) const {
    constexpr uint32_t kRowsAhead = 4;
    if (row + kRowsAhead >= partners_.rows()) return {};
    const std::span<const uint32_t> all = partners_[row + kRowsAhead];
    return all.first(std::min<size_t>(all.size(), kLineFloats));
  }

 private:
  const Ratings* ratings_;
  Role role_;
  SparseRows<uint32_t> partners_;
  SparseRows<float> values_;
};

}  // namespace tilemf::bpmf
