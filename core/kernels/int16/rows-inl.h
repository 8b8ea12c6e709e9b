// Arithmetic on 16-bit rows. Highway includes this once for each instruction set. The plain loops
// define the result, and the vector code must equal them bit for bit.
#if defined(TILEMF_INT16_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEMF_INT16_ROWS_INL_H
#undef TILEMF_INT16_ROWS_INL_H
#else
#define TILEMF_INT16_ROWS_INL_H
#endif

#include <algorithm>
#include <cmath>

#include <hwy/highway.h>

#include "core/kernels/int16/kernels.h"
#include "core/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::int16::HWY_NAMESPACE {

using namespace tilemf::HWY_NAMESPACE;

inline constexpr size_t kLineFactors = 64 / sizeof(int16_t);

// One number for each of four ratings. Sums are taken in the unsigned type, where they may wrap.
using Ints = int32_t __attribute__((vector_size(16)));
using Uints = uint32_t __attribute__((vector_size(16)));

// The rows of four ratings: of one item, or of one each.
template <size_t kItems>
struct Group {
  static constexpr size_t kPerItem = 4 / kItems;

  // One cache line of each. GCC drops a call to a function that only prefetches, unless it is
  // inlined.
  HWY_INLINE void prefetch(size_t k) const {
#pragma GCC unroll 4
    for (const int16_t* row : p) __builtin_prefetch(row + k);
#pragma GCC unroll 4
    for (const int16_t* row : q) __builtin_prefetch(row + k);
  }

  int16_t* p[4];
  int16_t* q[kItems];
};

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

template <size_t kMaxLanes>
struct Rows {
  // The four products p.q.
  template <size_t kItems>
  static HWY_INLINE Uints multiply(const Group<kItems>& rows, size_t stride) {
    Uints products{};
    for (size_t n = 0; n < 4; ++n) {
      uint32_t sum = 0;
      for (size_t k = 0; k < stride; ++k) sum += rows.p[n][k] * rows.q[n / rows.kPerItem][k];
      products[n] = sum;
    }
    return products;
  }

  // p += step q for each rating, and q += the sum of step p for each item. The vector code
  // prefetches any `later` group as it goes.
  template <size_t kItems, class... Later>
  static HWY_INLINE void update(const Group<kItems>& rows, const Ints& steps, size_t stride,
                                const Later&... /*later*/) {
    for (size_t item = 0; item < kItems; ++item) {
      for (size_t k = 0; k < stride; ++k) {
        int16_t& q = rows.q[item][k];
        int16_t move = 0;
        for (size_t n = item * rows.kPerItem; n < (item + 1) * rows.kPerItem; ++n) {
          int16_t& p = rows.p[n][k];
          move = static_cast<int16_t>(move + times(p, steps[n]));
          p = saturate(p + times(q, steps[n]));
        }
        q = saturate(q + move);
      }
    }
  }

  static HWY_INLINE void shrink(int16_t* factors, size_t count, int16_t share) {
    for (size_t k = 0; k < count; ++k) factors[k] = saturate(factors[k] - times(factors[k], share));
  }

 private:
  // Rounds to nearest.
  static HWY_INLINE int16_t times(int16_t factor, int32_t share) {
    const int32_t half = 1 << (kShareBits - 1);
    return static_cast<int16_t>((factor * static_cast<int16_t>(share) + half) >> kShareBits);
  }
  static HWY_INLINE int16_t saturate(int32_t value) {
    return static_cast<int16_t>(std::clamp<int32_t>(value, INT16_MIN, INT16_MAX));
  }
};

#else

// kMaxLanes divides the length of a row.
template <size_t kMaxLanes>
struct Rows {
  template <size_t kItems>
  static HWY_INLINE Uints multiply(const Group<kItems>& rows, size_t stride) {
    const hn::Repartition<int32_t, Tag> wide;
    // x86 adds all products to the first of these, and Arm half to each.
    hn::Vec<decltype(wide)> sums[4];
    hn::Vec<decltype(wide)> more[4];
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; ++n) sums[n] = more[n] = hn::Zero(wide);
#pragma GCC unroll 8
    for (size_t k = 0; k < stride; k += kWidth) {
#pragma GCC unroll 4
      for (size_t n = 0; n < 4; ++n) {
        // Left free, GCC would multiply whole rows first, and spill the products.
        sums[n] = in_register(hn::ReorderWidenMulAccumulate(
            wide, load(rows.p[n] + k), load(rows.q[n / rows.kPerItem] + k), sums[n], more[n]));
      }
    }
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; ++n) sums[n] = hn::Add(sums[n], more[n]);
    return reinterpret_cast<Uints>(sum_lanes_of_four<Ints>(sums));
  }

  template <size_t kItems, class... Later>
  static HWY_INLINE void update(const Group<kItems>& rows, const Ints& steps, size_t stride,
                                const Later&... later) {
    Factors step[4];
#pragma GCC unroll 4
    for (size_t n = 0; n < 4; ++n) step[n] = hn::Set(Tag(), static_cast<int16_t>(steps[n]));
#pragma GCC unroll 8
    for (size_t k = 0; k < stride; k += kWidth) {
      if (k % kLineFactors == 0) (later.prefetch(k), ...);
#pragma GCC unroll 4
      for (size_t item = 0; item < kItems; ++item) {
        const Factors q = in_register(load(rows.q[item] + k));
        Factors move = hn::Zero(Tag());
#pragma GCC unroll 4
        for (size_t n = item * rows.kPerItem; n < (item + 1) * rows.kPerItem; ++n) {
          const Factors p = in_register(load(rows.p[n] + k));
          move = hn::Add(move, hn::MulFixedPoint15(p, step[n]));
          store(hn::SaturatedAdd(p, hn::MulFixedPoint15(q, step[n])), rows.p[n] + k);
        }
        store(hn::SaturatedAdd(q, move), rows.q[item] + k);
      }
    }
  }

  static HWY_INLINE void shrink(int16_t* factors, size_t count, int16_t share) {
    for (size_t k = 0; k < count; k += kWidth) {
      const Factors old = in_register(load(factors + k));
      store(hn::Sub(old, hn::MulFixedPoint15(old, hn::Set(Tag(), share))), factors + k);
    }
  }

 private:
  using Tag = hn::CappedTag<int16_t, kMaxLanes>;
  using Factors = hn::Vec<Tag>;
  static constexpr size_t kWidth = hn::MaxLanes(Tag());

  static HWY_INLINE Factors load(const int16_t* from) { return hn::Load(Tag(), from); }
  static HWY_INLINE void store(Factors v, int16_t* to) { hn::Store(v, Tag(), to); }
};

#endif

template <size_t kMaxLanes>
HWY_INLINE void dot_pairs_by(RowPicks users, RowPicks items, size_t stride, float scale,
                             std::span<float> out) {
  constexpr size_t kAhead = 24;
  const auto row = [&](RowPicks picks, size_t at) {
    const uint32_t picked = picks.rows[std::min(at, out.size() - 1)];
    return picks.vectors + (picked != kUnknownRow ? picked : 0) * stride;
  };
  for (size_t at = 0; at < out.size(); at += 4) {
    Group<4> group;
    for (size_t n = 0; n < 4; ++n) {
      prefetch_row(row(users, at + n + kAhead), stride);
      prefetch_row(row(items, at + n + kAhead), stride);
      group.p[n] = row(users, at + n);
      group.q[n] = row(items, at + n);
    }
    const auto products = reinterpret_cast<Ints>(Rows<kMaxLanes>::multiply(group, stride));
    const Quad dots = __builtin_convertvector(products, Quad) * scale;
    for (size_t n = 0; n < 4 && at + n < out.size(); ++n) out[at + n] = dots[n];
  }
}

inline void dot_pairs(RowPicks users, RowPicks items, uint32_t stride, float scale,
                      std::span<float> out) {
  if (stride % kLineFactors == 0)
    return dot_pairs_by<kLineFactors>(users, items, stride, scale, out);
  dot_pairs_by<16>(users, items, stride, scale, out);
}

inline void shrink(std::span<int16_t> factors, int16_t share) {
  Rows<16>::shrink(factors.data(), factors.size(), share);
}

// The compiler vectorizes these three.
inline int32_t max_magnitude(std::span<const int16_t> factors) {
  int16_t lowest = 0;
  int16_t highest = 0;
  for (const int16_t factor : factors) {
    lowest = std::min(lowest, factor);
    highest = std::max(highest, factor);
  }
  return std::max<int32_t>(-lowest, highest);
}

inline void to_floats(std::span<const int16_t> factors, float scale, float* out) {
  for (const int16_t factor : factors) *out++ = static_cast<float>(factor) * scale;
}

inline void from_floats(std::span<const float> values, float scale, int16_t* out) {
  constexpr float kMostHalves = 2 * INT16_MAX;
  for (const float value : values) {
    // Adding a half to the product would be fused with it on some CPUs.
    const float exact = value * (2 * scale);
    const float size = std::abs(exact) < kMostHalves ? std::abs(exact) : kMostHalves;
    const auto halves = static_cast<int32_t>(std::copysign(size, exact));
    *out++ = static_cast<int16_t>(halves - halves / 2);
  }
}

}  // namespace tilemf::int16::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
