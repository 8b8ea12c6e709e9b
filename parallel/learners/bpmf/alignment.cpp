#include "parallel/learners/bpmf/alignment.h"

#include <algorithm>
#include <vector>

#include "parallel/learners/bpmf/slices.h"

namespace tilemf::bpmf {
namespace {

// The rotation that brings one set of rows nearest to another, on both sides at once.
// add_overlap(side, range, overlap) names the sets.
template <class AddOverlap>
Buffer<float> rotation_for(Side& users, Side& items, const AddOverlap& add_overlap) {
  const uint32_t rank = users.layout().rank;
  const auto add_slice = [&](size_t slice, std::span<float> overlap) {
    for (Side* side : {&users, &items}) add_overlap(*side, row_slice(side->rows(), slice), overlap);
  };
  return best_rotation(sum_over_slices(size_t{rank} * stride_for(rank), add_slice), rank);
}

// Of the drawn rows that the old model has: their mean start, and the way to their mean average.
struct Drift {
  Drift(Side& side, std::span<const uint32_t> old_rows)
      : from(side.layout().stride()), way(from.size()) {
    float count = 0;
    for (const uint32_t row : old_rows) {
      if (row >= side.rows()) continue;
      const float* const start = side.anchors().starts()[row];
      const float* const average = side.average()[row];
      const float step = 1 / ++count;
      for (size_t k = 0; k < from.size(); ++k) {
        from[k] += step * (start[k] - from[k]);
        way[k] += step * (average[k] - start[k] - way[k]);
      }
    }
  }

  std::vector<float> from;
  std::vector<float> way;
};

// A row p moves by its own side's way. The other side's way d adds p.d to its scores, which its
// bias takes back; the mean row's share of that is in the biases' own way already.
void shift_old_rows(Side& side, const Drift& own, const Drift& other) {
  const Layout layout = side.layout();
  std::vector<float> shifted(layout.stride());
  for (uint32_t row = 0; row < side.average().rows(); ++row) {
    Average& rows = row < side.rows() ? side.anchors().starts() : side.average();
    std::ranges::transform(own.way, std::span(rows[row], shifted.size()), shifted.begin(),
                           std::plus());
    for (size_t k = 0; k < layout.rank; ++k) {
      shifted[layout.bias()] -= (rows[row][k] - own.from[k]) * other.way[k];
    }
    rows.blend(row, shifted.data(), 1);
  }
}

}  // namespace

void align_averages(Side& users, Side& items, Average& user_prior) {
  const Buffer<float> rotation =
      rotation_for(users, items, [](Side& side, Range range, std::span<float> overlap) {
        side.average().add_overlap(range, side.values(0), overlap);
      });
  for_each_index(kRowSlices, [&](size_t slice) {
    for (Side* side : {&users, &items}) {
      side->average().rotate(row_slice(side->rows(), slice), rotation.data());
    }
    user_prior.rotate(row_slice(user_prior.rows(), slice), rotation.data());
  });
}

void align_old_rows(Side& users, Side& items, const WarmStart& warm) {
  // The averages drift between alignments too, so their own rotations would fall short.
  const Buffer<float> rotation =
      rotation_for(users, items, [](Side& side, Range range, std::span<float> overlap) {
        side.anchors().starts().add_overlap(range, side.average()[0], overlap);
      });
  for_each_index(kRowSlices, [&](size_t slice) {
    for (Side* side : {&users, &items}) {
      const uint32_t drawn = side->rows();
      side->anchors().starts().rotate(row_slice(drawn, slice), rotation.data());
      const Range idle = row_slice(side->average().rows() - drawn, slice);
      side->average().rotate({drawn + idle.first, drawn + idle.last}, rotation.data());
    }
  });
  const Drift of_users(users, warm.new_user_rows());
  const Drift of_items(items, warm.new_item_rows());
  shift_old_rows(users, of_users, of_items);
  shift_old_rows(items, of_items, of_users);
}

}  // namespace tilemf::bpmf
