// Vector operations that the kernels share. Highway includes this once for each instruction set.
#if defined(TILEMF_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEMF_VECTOR_INL_H
#undef TILEMF_VECTOR_INL_H
#else
#define TILEMF_VECTOR_INL_H
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tilemf::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// The widest vector that divides a row.
using Floats = hn::CappedTag<float, 16>;
using Vector = hn::Vec<Floats>;
inline constexpr size_t kLanes = hn::MaxLanes(Floats());

// One number for each of four ratings. This is the compiler's own vector type, because it has four
// lanes even where Highway's have one.
using Quad = float __attribute__((vector_size(16)));

HWY_INLINE Vector load(const float* from) { return hn::Load(Floats(), from); }
// Makes the compiler put the vector in a register here.
template <class V>
HWY_INLINE V in_register(V v) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm("" : "+v"(v.raw));
#endif
  return v;
}
// For a vector that is used twice. GCC would fold a load into each use, and run out of load ports.
HWY_INLINE Vector load_once(const float* from) { return in_register(load(from)); }
HWY_INLINE void store(Vector v, float* to) { hn::Store(v, Floats(), to); }
HWY_INLINE Vector splat(float value) { return hn::Set(Floats(), value); }
HWY_INLINE float sum_lanes(Vector v) { return hn::GetLane(hn::SumOfLanes(Floats(), v)); }
HWY_INLINE float sum_lanes(Quad q) { return (q[0] + q[1]) + (q[2] + q[3]); }

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE Quad sum_lanes_of_four(const Vector (&v)[4]) {
  return Quad{hn::GetLane(v[0]), hn::GetLane(v[1]), hn::GetLane(v[2]), hn::GetLane(v[3])};
}

#else

template <class QuadType, class D>
HWY_INLINE QuadType fold_to_quad(D d, hn::Vec<D> v) {
  if constexpr (hn::MaxLanes(D()) > 4) {
    const hn::Half<D> half;
    return fold_to_quad<QuadType>(half, hn::Add(hn::LowerHalf(half, v), hn::UpperHalf(half, v)));
  } else {
    QuadType sums;
    hn::Store(v, d, reinterpret_cast<hn::TFromD<D>*>(&sums));
    return sums;
  }
}

// Four horizontal sums as one transposition: 13 operations on AVX-512, where four apart take 32.
template <class QuadType = Quad, class V>
HWY_INLINE QuadType sum_lanes_of_four(const V (&v)[4]) {
  const hn::DFromV<V> d;
  const hn::Repartition<uint64_t, hn::DFromV<V> > pairs;
  const auto ab = hn::BitCast(
      pairs, hn::Add(hn::InterleaveLower(d, v[0], v[1]), hn::InterleaveUpper(d, v[0], v[1])));
  const auto cd = hn::BitCast(
      pairs, hn::Add(hn::InterleaveLower(d, v[2], v[3]), hn::InterleaveUpper(d, v[2], v[3])));
  return fold_to_quad<QuadType>(d, hn::Add(hn::BitCast(d, hn::InterleaveLower(pairs, ab, cd)),
                                           hn::BitCast(d, hn::InterleaveUpper(pairs, ab, cd))));
}

#endif

// The products of rows a[n] and b[n].
HWY_INLINE Quad dot_four(const float* const (&a)[4], const float* const (&b)[4], size_t stride) {
  Vector sums[4];
  for (size_t n = 0; n < 4; ++n) sums[n] = hn::Mul(load(a[n]), load(b[n]));
#pragma GCC unroll 16
  for (size_t k = kLanes; k < stride; k += kLanes) {
    for (size_t n = 0; n < 4; ++n) sums[n] = hn::MulAdd(load(a[n] + k), load(b[n] + k), sums[n]);
  }
  return sum_lanes_of_four(sums);
}

// kLocality is that of __builtin_prefetch: 3 asks for L1, and 2 for L2.
template <int kLocality = 3, class T>
HWY_INLINE void prefetch_row(const T* row, size_t stride) {
  for (size_t k = 0; k < stride; k += 64 / sizeof(T)) __builtin_prefetch(row + k, 0, kLocality);
}

}  // namespace tilemf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
