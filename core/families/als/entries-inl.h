// Sums over a row's entries: the hot loops of ALS. Highway includes this once for each instruction
// set.
#if defined(TILEMF_ALS_ENTRIES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEMF_ALS_ENTRIES_INL_H
#undef TILEMF_ALS_ENTRIES_INL_H
#else
#define TILEMF_ALS_ENTRIES_INL_H
#endif

#include <algorithm>
#include <cstring>

#include <hwy/highway.h>

#include "core/families/als/kernels.h"
#include "core/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::als::HWY_NAMESPACE {

using namespace tilemf::HWY_NAMESPACE;

// What a pass over the entries finds for a vector x, with s = x.q at each.
enum class Pass {
  kResidual,   // y += w (t - s) q, and it returns the sum of w s (s - 2 t)
  kProduct,    // y -= w s q, and it returns the sum of w s^2
  kCurvature,  // only that sum
};

// kStride is the row length where it is known when compiling, and otherwise 0.
template <size_t kStride>
class EntrySums {
 public:
  explicit EntrySums(const FixedSide& side)
      : vectors_(side.vectors),
        stride_(side.stride),
        chunk_(std::clamp<size_t>(kChunkFloats / side.stride / 4 * 4, 4, kMostInChunk)),
        weighted_(side.values_are_weights) {}

  size_t stride() const { return kStride != 0 ? kStride : stride_; }

  // For each entry that it takes, it prefetches the partner of one of `later`.
  template <Pass kPass>
  HWY_NOINLINE float run(std::span<const Entry> entries, const float* x, float* y,
                         std::span<const Entry> later) const {
    Quad sum{};
    const float* rows[kMostInChunk];
    float shares[kMostInChunk];
    for (size_t first = 0; first < entries.size(); first += chunk_) {
      const size_t count = std::min(chunk_, entries.size() - first);
      for (size_t at = 0; at < count; at += 4) {
        const Entry* const four = &entries[first + at];
        for (size_t n = 0; n < 4; ++n) rows[at + n] = row_of(four[n]);
        const Quad scores = first + at < later.size() ? dots<true>(x, rows + at, &later[first + at])
                                                      : dots<false>(x, rows + at, nullptr);
        // Entries past the last count for nothing.
        const auto real = Quad{0, 1, 2, 3} < static_cast<float>(count - at);
        const Quad values =
            real ? Quad{four[0].value, four[1].value, four[2].value, four[3].value} : Quad{};
        const Quad weighted = weighted_ ? values * scores : real ? scores : Quad{};
        const Quad share = kPass == Pass::kResidual ? values - weighted : -weighted;
        sum += scores * (kPass == Pass::kResidual ? weighted - 2 * values : weighted);
        std::memcpy(shares + at, &share, sizeof(share));
      }
      if constexpr (kPass != Pass::kCurvature) add_rows(rows, shares, count, y);
    }
    return sum_lanes(sum);
  }

 private:
  // A chunk's partners are read twice, so they should stay in L1.
  static constexpr size_t kChunkFloats = 3072;
  static constexpr size_t kMostInChunk = 64;
  static constexpr size_t kLineFloats = 16;

  const float* row_of(const Entry& entry) const { return vectors_ + entry.partner * stride(); }

  template <bool kPrefetch>
  HWY_INLINE Quad dots(const float* x, const float* const* rows, const Entry* later) const {
    const float* far[4] = {};
    Vector sums[4];
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; ++n) {
      sums[n] = splat(0);
      if constexpr (kPrefetch) far[n] = row_of(later[n]);
    }
    const size_t length = stride();
#pragma GCC unroll 4
    for (size_t line = 0; line < length; line += kLineFloats) {
      if constexpr (kPrefetch) {
#pragma GCC unroll 4
        for (const float* row : far) __builtin_prefetch(row + line, 0, 2);
      }
#pragma GCC unroll 4
      for (size_t k = line; k < line + kLineFloats; k += kLanes) {
        const Vector own = load_once(x + k);
#pragma GCC unroll 4
        for (size_t n = 0; n < 4; ++n) sums[n] = hn::MulAdd(own, load(rows[n] + k), sums[n]);
      }
    }
    return sum_lanes_of_four(sums);
  }

  template <size_t kVectors>
  static HWY_INLINE void add_strip(const float* const* rows, const float* shares, size_t count,
                                   size_t first, float* y) {
    Vector sums[kVectors];
#pragma GCC unroll 8
    for (size_t j = 0; j < kVectors; ++j) sums[j] = load(y + first + j * kLanes);
    for (size_t at = 0; at < count; ++at) {
      const Vector share = splat(shares[at]);
      const float* const row = rows[at] + first;
#pragma GCC unroll 8
      for (size_t j = 0; j < kVectors; ++j)
        sums[j] = hn::MulAdd(share, load(row + j * kLanes), sums[j]);
    }
#pragma GCC unroll 8
    for (size_t j = 0; j < kVectors; ++j) store(sums[j], y + first + j * kLanes);
  }

  // y += the sum of share row. Eight sums at once hide the latency of a multiply-add.
  HWY_INLINE void add_rows(const float* const* rows, const float* shares, size_t count,
                           float* y) const {
    size_t k = 0;
    for (; k + 8 * kLanes <= stride(); k += 8 * kLanes) add_strip<8>(rows, shares, count, k, y);
    for (; k + 4 * kLanes <= stride(); k += 4 * kLanes) add_strip<4>(rows, shares, count, k, y);
    for (; k + 2 * kLanes <= stride(); k += 2 * kLanes) add_strip<2>(rows, shares, count, k, y);
    for (; k < stride(); k += kLanes) add_strip<1>(rows, shares, count, k, y);
  }

  const float* vectors_;
  size_t stride_;
  size_t chunk_;
  bool weighted_;
};

}  // namespace tilemf::als::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
