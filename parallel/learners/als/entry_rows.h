#pragma once

#include <vector>

#include "core/families/als/kernels.h"
#include "core/model/factorization.h"
#include "core/ratings/sparse_rows.h"

namespace tilemf::als {

// The observed pairs by user or by item, as the kernels read them. Each row's entries are in the
// order of their partners' stripes.
class EntryRows {
 public:
  // It works on the threads of the current arena. `model` says what the values mean.
  EntryRows(const Ratings& ratings, const Factorization& model, By by);

  // Whether each value is a code in its entry's word. If not, an entry also takes a float.
  static bool has_codes(const Ratings& ratings, Values values);

  uint64_t size() const { return words_.entries().size(); }
  Entries operator[](size_t row) const {
    return {words_[row], levels_.empty() ? values_[row].data() : nullptr};
  }
  // As in FixedSide.
  const float* levels() const { return levels_.data(); }
  uint32_t code_bits() const { return code_bits_; }

 private:
  std::vector<float> levels_;
  uint32_t code_bits_ = 0;
  SparseRows<uint32_t> words_;
  SparseRows<float> values_;  // only where there are no levels
};

}  // namespace tilemf::als
