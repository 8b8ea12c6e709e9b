#include "core/ranking/ranking_kernels.h"

#include "core/kernels/targets.h"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/ranking/ranking_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// clang-format on

#include "core/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::HWY_NAMESPACE {

// Scores two vectors of items, from item `first` of the tile on.
HWY_INLINE void score_strip(const float* tile, size_t first, uint32_t rank, const UserGroup& group,
                            TileScores& out) {
  const float* items = tile + first;
  Vector left[kGroupUsers];
  Vector right[kGroupUsers];
  for (size_t user = 0; user < kGroupUsers; ++user) {
    left[user] = load(items);
    right[user] = load(items + kLanes);
  }
  for (size_t k = 0; k < rank; ++k) {
    items += kTileItems;
    const Vector left_items = load(items);
    const Vector right_items = load(items + kLanes);
    for (size_t user = 0; user < kGroupUsers; ++user) {
      const Vector factor = splat(group.vectors[user][k]);
      left[user] = hn::MulAdd(factor, left_items, left[user]);
      right[user] = hn::MulAdd(factor, right_items, right[user]);
    }
  }
  for (size_t user = 0; user < kGroupUsers; ++user) {
    store(left[user], out.values[user] + first);
    store(right[user], out.values[user] + first + kLanes);
  }
}

HWY_INLINE uint64_t scores_reaching(float floor, const float* scores) {
  const Floats d;
  // Once a list is full, nearly every tile has nothing for it: one comparison finds that out.
  Vector best = load(scores);
  for (size_t at = kLanes; at < kTileItems; at += kLanes) best = hn::Max(best, load(scores + at));
  if (HWY_LIKELY(hn::AllFalse(d, hn::Ge(best, splat(floor))))) return 0;

  uint64_t reached = 0;
  for (size_t at = 0; at < kTileItems; at += kLanes) {
    uint8_t bits[8] = {};
    hn::StoreMaskBits(d, hn::Ge(load(scores + at), splat(floor)), bits);
    reached |= (uint64_t{bits[1]} << 8 | bits[0]) << at;
  }
  return reached;
}

void score_tile(const float* tile, uint32_t rank, const UserGroup& group, TileScores& out) {
  for (size_t first = 0; first < kTileItems; first += 2 * kLanes) {
    score_strip(tile, first, rank, group, out);
  }
  for (size_t user = 0; user < kGroupUsers; ++user) {
    out.reached[user] = scores_reaching(group.floors[user], out.values[user]);
  }
}

}  // namespace tilemf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilemf {

TileKernel tile_kernel_for(Isa isa) { return TILEMF_FOR_ISA(isa, score_tile); }

}  // namespace tilemf
#endif
