// A block's columns, decoded for the hot loop. Highway includes this once for each instruction set.
#if defined(TILEMF_BATCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEMF_BATCH_INL_H
#undef TILEMF_BATCH_INL_H
#else
#define TILEMF_BATCH_INL_H
#endif

#include <algorithm>
#include <span>

#include <hwy/highway.h>

#include "core/kernels/sgd.h"
#include "core/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::HWY_NAMESPACE {

// The columns' pages end too often for the hardware's prefetcher.
template <class T>
HWY_INLINE void prefetch_after(const T* column, size_t count) {
  for (size_t at = 0; at < count; at += 64 / sizeof(T)) {
    __builtin_prefetch(column + at + kColumnsAhead);
  }
}

// values[n] = levels[codes[n]], for a type of 32 bits. `values` is aligned to 64 bytes.
template <class T>
HWY_INLINE void look_up(std::span<const T> levels, std::span<const uint8_t> codes, T* values) {
  prefetch_after(codes.data(), codes.size());
  size_t at = 0;
  // Star ratings fit in two wide registers.
  if (kLanes >= 8 && levels.size() <= 2 * kLanes) {
    alignas(64) T table[2 * kLanes] = {};
    std::ranges::copy(levels, table);
    const hn::Rebind<T, Floats> d;
    const hn::RebindToSigned<Floats> ints;
    for (; at + kLanes <= codes.size(); at += kLanes) {
      const auto code = hn::PromoteTo(ints, hn::LoadU(hn::Rebind<uint8_t, Floats>(), &codes[at]));
      const auto lane = hn::And(code, hn::Set(ints, kLanes - 1));
      const auto indices = hn::IndicesFromVec(d, lane);
      hn::Store(hn::IfThenElse(hn::RebindMask(d, hn::Eq(code, lane)),
                               hn::TableLookupLanes(hn::Load(d, table), indices),
                               hn::TableLookupLanes(hn::Load(d, table + kLanes), indices)),
                d, values + at);
    }
  }
  for (; at < codes.size(); ++at) values[at] = levels[codes[at]];
}

// Consecutive ratings of a block, with their values and the addresses of their rows. Finding these
// takes a fraction of an instruction each in a loop of its own, and several within the hot loop.
struct Batch {
  static constexpr size_t kMaxRatings = kBatchRatings;
  // How many places of its column lie between a row's prefetch and its use. Users come from L2.
  static constexpr size_t kUsersAhead = 12;
  static constexpr size_t kItemsAhead = 16;

  // Takes `ratings` places of the user column from `rating`, and `entries` of the item column.
  HWY_NOINLINE void decode(const SgdStep& step, const Block& block, size_t rating, size_t ratings,
                           size_t entry, size_t entries) {
    users = block.users + rating;
    items = block.items + entry;
    prefetch_after(users, ratings);
    prefetch_after(items, entries);
    find_rows(step.users.vectors + size_t{block.first_user} * step.stride, step.stride,
              {users, block.size() - rating}, {user_rows, ratings + kUsersAhead});
    find_rows(step.items.vectors + size_t{block.first_item} * step.stride, step.stride,
              {items, block.fans + block.singles - entry}, {item_rows, entries + kItemsAhead});
    if (entry == 0) {
      for (size_t at = 0; at < kItemsAhead; ++at) prefetch_row(item_rows[at], step.stride);
    }
    if (block.codes == nullptr) {
      std::copy_n(block.values + rating, ratings, values);
    } else {
      look_up<float>({block.values, block.levels}, {block.codes + rating, ratings}, values);
    }
  }

  alignas(64) float values[kMaxRatings];
  float* user_rows[kMaxRatings + kUsersAhead];
  float* item_rows[kMaxRatings + kItemsAhead];
  const uint16_t* users;
  const uint16_t* items;

 private:
  // Past the end of `column`, its last row stands in.
  static HWY_INLINE void find_rows(float* first, uint32_t stride, std::span<const uint16_t> column,
                                   std::span<float*> rows) {
    const size_t known = std::min(column.size(), rows.size());
    for (size_t at = 0; at < known; ++at) {
      const uint32_t offset = column[at] * stride;
      rows[at] = first + offset;
    }
    std::ranges::fill(rows.subspan(known), rows[known - 1]);
  }
};

}  // namespace tilemf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
