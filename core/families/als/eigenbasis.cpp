#include "core/families/als/eigenbasis.h"

#include <algorithm>

#include <Eigen/Eigenvalues>

#include "core/model/factorization.h"

namespace tilemf::als {
namespace {

// A panel of this many columns, and a chunk of this many rows, stay in L2 together at any rank.
constexpr size_t kPanelColumns = 64;
constexpr size_t kChunkRows = 64;

}  // namespace

void add_gramian(std::span<const float> rows, uint32_t stride, const Kernels& kernels,
                 float* gramian) {
  // A chunk's panel is copied, because rows that lie a power of two apart share few cache sets.
  constexpr size_t kDepth = 96;
  alignas(64) float panel[kDepth * kPanelColumns];
  for (size_t first = 0; first < rows.size(); first += kDepth * stride) {
    const float* const chunk = &rows[first];
    const size_t depth = std::min(kDepth, (rows.size() - first) / stride);
    for (size_t column = 0; column < stride; column += kPanelColumns) {
      const size_t width = std::min(kPanelColumns, stride - column);
      for (size_t k = 0; k < depth; ++k) {
        std::copy_n(chunk + k * stride + column, width, panel + k * width);
      }
      kernels.multiply_add({chunk + column, 1, stride}, panel, width,
                           gramian + column * stride + column, stride, stride - column, width,
                           depth);
    }
  }
}

Eigenbasis::Eigenbasis(std::span<const float> gramian, uint32_t rank)
    : rank_(rank), eigenvalues_(rank), panels_(size_t{stride_for(rank)} * rank) {
  using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const size_t stride = stride_for(rank);
  const Eigen::MatrixXf lower =
      RowMajor::Map(gramian.data(), rank, static_cast<Eigen::Index>(stride)).leftCols(rank);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(lower);
  for (uint32_t column = 0; column < rank; ++column) {
    const uint32_t source = rank - 1 - column;
    eigenvalues_[column] = std::max(solver.eigenvalues()[source], 0.0F);
    const size_t first = column / kPanelColumns * kPanelColumns;
    const size_t width = std::min(kPanelColumns, stride - first);
    for (uint32_t k = 0; k < rank; ++k) {
      panels_[first * rank + k * width + column - first] = solver.eigenvectors()(k, source);
    }
  }
}

void Eigenbasis::rotate(std::span<float> rows, const Kernels& kernels) const {
  const size_t stride = stride_for(rank_);
  const size_t step = stride + kLineFloats;  // not a power of two, for the cache's sake
  std::vector<float> old(kChunkRows * step);
  alignas(64) float panel[kChunkRows * kPanelColumns];
  for (size_t first = 0; first < rows.size(); first += kChunkRows * stride) {
    float* const chunk = &rows[first];
    const size_t count = std::min(kChunkRows, (rows.size() - first) / stride);
    for (size_t row = 0; row < count; ++row)
      std::copy_n(chunk + row * stride, rank_, &old[row * step]);
    for (size_t column = 0; column < stride; column += kPanelColumns) {
      const size_t width = std::min(kPanelColumns, stride - column);
      std::ranges::fill(panel, 0.0F);
      kernels.multiply_add({old.data(), step, 1}, &panels_[column * rank_], width, panel, width,
                           (count + 3) / 4 * 4, width, rank_);
      for (size_t row = 0; row < count; ++row) {
        std::copy_n(panel + row * width, width, chunk + row * stride + column);
      }
    }
  }
}

}  // namespace tilemf::als
