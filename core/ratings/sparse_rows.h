#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "core/ratings/ratings.h"

namespace tilemf {

// Compressed sparse rows (CSR): each row's entries lie together, in room that is set aside for it
// beforehand. Different rows may be filled at once.
template <class T>
class SparseRows {
 public:
  SparseRows() = default;
  SparseRows(SparseRows&&) noexcept = default;
  SparseRows& operator=(SparseRows&&) noexcept = default;

  // Empty rows. Each row's room is rounded up to a multiple of `alignment` entries, and `tail` more
  // entries follow the last, all zeros.
  explicit SparseRows(std::span<const uint32_t> capacities, size_t alignment = 1, size_t tail = 0) {
    reset(capacities, alignment, tail);
  }

  // A view of full rows that lie elsewhere, one after another.
  SparseRows(std::span<const uint32_t> sizes, std::span<const T> entries) : data_(entries.data()) {
    lay_out(sizes, 1);
    ends_.assign(starts_.begin() + 1, starts_.end());
  }

  // Like the first constructor, but it keeps its memory, unzeroed, if that is enough.
  void reset(std::span<const uint32_t> capacities, size_t alignment = 1, size_t tail = 0) {
    lay_out(capacities, alignment);
    ends_.assign(starts_.begin(), starts_.end() - 1);
    if (memory_.size() < starts_.back() + tail) memory_ = Buffer<T>(starts_.back() + tail);
    data_ = memory_.data();
  }

  uint32_t rows() const { return static_cast<uint32_t>(ends_.size()); }
  std::span<const T> operator[](size_t row) const {
    return {data_ + starts_[row], data_ + ends_[row]};
  }
  // All rows' room, which is all their entries if each row is full.
  std::span<const T> entries() const { return {data_, starts_.back()}; }

  // A view cannot be changed.
  void push_back(size_t row, const T& entry) {
    assert(ends_[row] < starts_[row + 1]);
    memory_[ends_[row]++] = entry;
  }
  std::span<T> room(size_t row) {
    return {memory_.data() + starts_[row], memory_.data() + starts_[row + 1]};
  }
  void sort_and_drop_repeats(size_t row) {
    const std::span<T> own = room(row).first(ends_[row] - starts_[row]);
    std::ranges::sort(own);
    ends_[row] -= own.end() - std::unique(own.begin(), own.end());
  }

 private:
  void lay_out(std::span<const uint32_t> capacities, size_t alignment) {
    starts_.assign(capacities.size() + 1, 0);
    for (size_t row = 0; row < capacities.size(); ++row) {
      starts_[row + 1] = starts_[row] + (capacities[row] + alignment - 1) / alignment * alignment;
    }
  }

  std::vector<uint64_t> starts_{0};
  std::vector<uint64_t> ends_;
  Buffer<T> memory_;
  const T* data_ = nullptr;
};

// Makes `out` hold project(rating) for each rating of a user stripe, with a row for each of its
// users. A user's ratings keep their stored order.
template <class T, class Project>
void gather_by_user(const Ratings& ratings, uint32_t stripe, SparseRows<T>& out, Project project) {
  const uint32_t first = ratings.users.stripe_bounds[stripe];
  out.reset(ratings.users.counts.subspan(first, ratings.users.stripe_bounds[stripe + 1] - first));
  ratings.for_each_in_stripe(
      stripe, [&](const Rating& rating) { out.push_back(rating.user - first, project(rating)); });
}

}  // namespace tilemf
