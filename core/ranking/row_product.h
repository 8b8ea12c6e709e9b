#pragma once

#include <cmath>
#include <cstdint>

#include "core/model/factorization.h"

namespace tilemf {

// In double, where the square of any float neither overflows nor vanishes.
inline double row_product(const Factors& factors, uint32_t a, uint32_t b) {
  double sum = 0;
  for (uint32_t k = 0; k < factors.stride; ++k)
    sum += double{factors.row(a)[k]} * factors.row(b)[k];
  return sum;
}

inline double row_length(const Factors& factors, uint32_t row) {
  return std::sqrt(row_product(factors, row, row));
}

}  // namespace tilemf
