#include "core/families/bpmf/average.h"

#include <algorithm>
#include <cmath>

#include "core/limits.h"

namespace tilemf::bpmf {
namespace {

// Calls visit(first row, count) for batches that stay in the cache while it passes over them.
template <class Visit>
void for_each_batch(Range range, Visit visit) {
  constexpr uint32_t kRows = 32;
  for (uint32_t row = range.first; row < range.last; row += kRows) {
    visit(row, std::min(kRows, range.last - row));
  }
}

void turn_rows(float* a, float* b, size_t size, float cos, float sin) {
  for (size_t k = 0; k < size; ++k) {
    const float first = a[k];
    a[k] = cos * first + sin * b[k];
    b[k] = cos * b[k] - sin * first;
  }
}

}  // namespace

void Average::blend(uint32_t row, const float* values, float weight) {
  float* const mean = &values_[size_t{row} * layout_.stride()];
  for (size_t k = 0, end = layout_.stride(); k < end; ++k)
    mean[k] += weight * (values[k] - mean[k]);
}

void Average::add_rows(Range range, std::span<float> sum) const {
  constexpr float kOne = 1;
  for_each_batch(range, [&](uint32_t row, uint32_t count) {
    kernels_.add_combination(&kOne, 0, (*this)[row], layout_.stride(), count, sum);
  });
}

void Average::add_overlap(Range range, const float* draws, std::span<float> overlap) const {
  const size_t width = stride_for(layout_.rank);
  const size_t stride = layout_.stride();
  for_each_batch(range, [&](uint32_t row, uint32_t count) {
    for (size_t k = 0; k < layout_.rank; ++k) {
      kernels_.add_combination((*this)[row] + k, stride, draws + row * stride, stride, count,
                               overlap.subspan(k * width, width));
    }
  });
}

void Average::rotate(Range range, const float* rotation) {
  const size_t width = stride_for(layout_.rank);
  alignas(64) float turned[kMaxRank];
  for (size_t row = range.first; row < range.last; ++row) {
    float* const factors = &values_[row * layout_.stride()];
    std::fill_n(turned, width, 0.0F);
    kernels_.add_combination(factors, 1, rotation, width, layout_.rank, {turned, width});
    std::copy_n(turned, layout_.rank, factors);
  }
}

// Sweep t, counted from 1, weighs t^2. The early sweeps fade without a burn-in to choose, and the
// model after any sweep does not depend on how many will follow.
float average_weight(uint32_t sweep) {
  const double t = sweep + 1.0;
  return static_cast<float>(6 * t / ((t + 1) * (2 * t + 1)));
}

// Jacobi's method: each plane in turn takes the angle that makes the trace of R^T x overlap
// greatest. The drift is slow, so a few passes find it. Unlike a polar decomposition, this needs no
// special case for a singular overlap.
Buffer<float> best_rotation(Buffer<float> overlap, uint32_t rank) {
  constexpr int kPasses = 3;
  const size_t stride = stride_for(rank);
  Buffer<float> rotation(rank * stride);
  for (size_t k = 0; k < rank; ++k) rotation[k * stride + k] = 1;
  for (int pass = 0; pass < kPasses; ++pass) {
    for (size_t i = 0; i < rank; ++i) {
      for (size_t j = i + 1; j < rank; ++j) {
        const float along = overlap[i * stride + i] + overlap[j * stride + j];
        const float across = overlap[j * stride + i] - overlap[i * stride + j];
        const float length = std::hypot(along, across);
        if (length == 0) continue;
        for (Buffer<float>* matrix : {&overlap, &rotation}) {
          turn_rows(&(*matrix)[i * stride], &(*matrix)[j * stride], rank, along / length,
                    across / length);
        }
      }
    }
  }
  // Turning rows has built R^T.
  for (size_t i = 0; i < rank; ++i) {
    for (size_t j = 0; j < i; ++j) std::swap(rotation[i * stride + j], rotation[j * stride + i]);
  }
  return rotation;
}

}  // namespace tilemf::bpmf
