// A dense matrix product. Highway includes this once for each instruction set.
#if defined(TILEMF_ALS_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEMF_ALS_PRODUCT_INL_H
#undef TILEMF_ALS_PRODUCT_INL_H
#else
#define TILEMF_ALS_PRODUCT_INL_H
#endif

#include <hwy/highway.h>

#include "core/families/als/kernels.h"
#include "core/kernels/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::als::HWY_NAMESPACE {

using namespace tilemf::HWY_NAMESPACE;

// A strip of C, kVectors wide. Four of its rows at a time stay in registers for the whole depth.
template <size_t kVectors>
HWY_INLINE void multiply_strip(Strided a, const float* b, size_t b_step, float* c, size_t c_step,
                               size_t rows, size_t depth) {
  for (size_t first = 0; first < rows; first += 4, c += 4 * c_step) {
    Vector sums[4][kVectors];
#pragma GCC unroll 16
    for (size_t n = 0; n < 4 * kVectors; ++n) {
      sums[n / kVectors][n % kVectors] = load(c + n / kVectors * c_step + n % kVectors * kLanes);
    }
    const float* column = a.data + first * a.row_step;
#pragma GCC unroll 2
    for (size_t k = 0; k < depth; ++k, column += a.column_step) {
      Vector row[kVectors];
#pragma GCC unroll 4
      for (size_t j = 0; j < kVectors; ++j) row[j] = load_once(b + k * b_step + j * kLanes);
#pragma GCC unroll 4
      for (size_t i = 0; i < 4; ++i) {
        const Vector factor = splat(column[i * a.row_step]);
#pragma GCC unroll 4
        for (size_t j = 0; j < kVectors; ++j) sums[i][j] = hn::MulAdd(factor, row[j], sums[i][j]);
      }
    }
#pragma GCC unroll 16
    for (size_t n = 0; n < 4 * kVectors; ++n) {
      store(sums[n / kVectors][n % kVectors], c + n / kVectors * c_step + n % kVectors * kLanes);
    }
  }
}

inline void multiply_add(Strided a, const float* b, size_t b_step, float* c, size_t c_step,
                         size_t rows, size_t columns, size_t depth) {
  // AVX-512 and NEON have 32 registers, and the others 16.
  constexpr size_t kWide = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;
  size_t at = 0;
  for (; at + kWide * kLanes <= columns; at += kWide * kLanes) {
    multiply_strip<kWide>(a, b + at, b_step, c + at, c_step, rows, depth);
  }
  for (; at < columns; at += kLanes) {
    multiply_strip<1>(a, b + at, b_step, c + at, c_step, rows, depth);
  }
}

}  // namespace tilemf::als::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
