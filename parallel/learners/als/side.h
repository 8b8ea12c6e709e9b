#pragma once

#include "core/families/als/eigenbasis.h"
#include "core/features/side_features.h"
#include "core/model/factorization.h"
#include "core/ratings/sparse_rows.h"

namespace tilemf::als {

// The users or the items of an ALS run, with their observed pairs. It works on the threads of the
// current arena, and no result depends on their number.
class Side {
 public:
  // Each row's entries are in the order of their partners' stripes. `factors` must outlive this.
  Side(Factors& factors, const Axis& axis, SparseRows<Entry> entries, double reg,
       const Settings& settings, const Kernels& kernels);

  // The memory that one needs while it works, besides its entries.
  static uint64_t working_bytes(uint32_t rows, uint32_t rank);

  Eigenbasis eigenbasis() const;
  void rotate(const Eigenbasis& basis);
  // Until the next rotation, each row's penalty is on its distance from what its features suggest.
  void centre_on(const SideFeatures& features);
  // Improves every row against `fixed`, whose Gramian is this diagonal. Returns the sum of the
  // rows' RowProblem::loss.
  double improve(const Side& fixed, std::span<const float> gramian);
  // This side's regularization term, among this many partners.
  double penalty(uint32_t partners) const;

 private:
  // Rows that one thread solves.
  struct Batch {
    std::vector<uint32_t> rows;
    bool together = false;
  };

  const float* centre_of(uint32_t row) const {
    return centres_.size() > 0 ? &centres_[size_t{row} * factors_.stride] : nullptr;
  }
  void make_batches();
  std::span<float> vectors(size_t begin, size_t end) const;

  Factors& factors_;
  SparseRows<Entry> entries_;
  double reg_;
  Settings settings_;
  const Kernels& kernels_;
  std::vector<uint32_t> tile_ends_;  // for the other side's long rows
  std::vector<Batch> batches_;
  Buffer<float> centres_;  // like the vectors, or empty
};

}  // namespace tilemf::als
