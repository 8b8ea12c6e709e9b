// The vector code of alternating least squares. docs/ranking.md has the method.
#pragma once

#include <cstdint>
#include <span>

#include "tilemf/isa.h"

namespace tilemf::als {

// One observed pair, as one of its two rows sees it.
struct Entry {
  uint32_t partner = 0;  // the other side's row
  float value = 0;       // the pair's weight times its target, one of which is always 1
};

// With one side fixed, each row x of the other has a problem of its own. Minimize
//
//   the sum over its entries of w (x.q - t)^2  +  the sum over k of (pull[k] + penalty) x[k]^2
//
// The pull of all pairs toward 0 takes this form in the eigenbasis of the partners' Gramian.
struct FixedSide {
  const float* vectors = nullptr;
  uint32_t stride = 0;
  const float* pull = nullptr;
  bool values_are_weights = false;  // and not targets
};

struct RowProblem {
  float* x = nullptr;  // the start, and then the result
  std::span<const Entry> entries;
  float penalty = 0;
  // For the preconditioner: the entries are expected to add this many times `pull` to the diagonal.
  float pull_of_entries = 0;
  const float* centre = nullptr;  // if given, the penalty is on x less this
  double loss = 0;                // the objective at the result, less the sum of w t^2
};

// The kernels read this many entries past a row's last. Their partners must exist.
inline constexpr size_t kEntriesBeyond = 16;
// Floats of scratch memory for each factor of each row that is being solved.
inline constexpr size_t kScratchVectors = 3;

// A matrix whose element (i, j) is at data[i * row_step + j * column_step].
struct Strided {
  const float* data;
  size_t row_step;
  size_t column_step;
};

// Vectors are aligned to 64 bytes, and `stride` is a multiple of 16. Results repeat bit for bit on
// one instruction set, and a row's does not depend on the other rows of a call.
struct Kernels {
  // These take `steps` steps of preconditioned conjugate gradients for each row. The first is for
  // rows whose partners stay in cache from step to step, and needs scratch for one row.
  void (*solve_each)(const FixedSide& side, std::span<RowProblem> rows, uint32_t steps,
                     float* scratch);
  // The second takes all rows past one tile of partners, and then past the next. `tile_ends` are
  // rows of the fixed side, and each row's entries are in the order of their tiles.
  void (*solve_together)(const FixedSide& side, std::span<RowProblem> rows, uint32_t steps,
                         std::span<const uint32_t> tile_ends, float* scratch);
  // C += A B, where C has `rows` x `columns` elements and A has `depth` columns. `rows` is a
  // multiple of 4, and `columns` of 16. The rows of B and of C are contiguous and aligned.
  void (*multiply_add)(Strided a, const float* b, size_t b_step, float* c, size_t c_step,
                       size_t rows, size_t columns, size_t depth);
};

// For one of available_isas().
const Kernels& kernels_for(Isa isa);

}  // namespace tilemf::als
