// Conjugate gradients for the rows of one side. Highway includes this once for each instruction
// set.
#if defined(TILEMF_ALS_SOLVER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TILEMF_ALS_SOLVER_INL_H
#undef TILEMF_ALS_SOLVER_INL_H
#else
#define TILEMF_ALS_SOLVER_INL_H
#endif

#include <algorithm>
#include <vector>

#include <hwy/highway.h>

#include "core/families/als/entries-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilemf::als::HWY_NAMESPACE {

// One row on its way to the solution of A x = b, where A = D + the sum of w q q^T for a diagonal D.
// The caller makes the passes over the entries: first a residual, and then one for each step.
class ConjugateGradients {
 public:
  ConjugateGradients(const FixedSide& side, RowProblem& row, float* scratch)
      : row_(row),
        pull_(side.pull),
        stride_(side.stride),
        residual_(scratch),
        direction_(scratch + stride_),
        sum_(scratch + 2 * stride_) {
    std::fill_n(sum_, stride_, 0.0F);
    for (size_t k = 0; row.centre != nullptr && k < stride_; ++k) {
      sum_[k] = row.penalty * row.centre[k];
      passed_ += sum_[k] * (row.centre[k] - 2 * row.x[k]);
    }
  }

  template <Pass kPass, class Sums>
  HWY_INLINE void pass(const Sums& sums, std::span<const Entry> entries,
                       std::span<const Entry> later) {
    const float* const x = kPass == Pass::kResidual ? row_.x : direction_;
    passed_ += sums.template run<kPass>(entries, x, sum_, later);
  }

  // Once a pass has been over all of the entries.
  template <Pass kPass>
  HWY_INLINE void advance() {
    if constexpr (kPass == Pass::kResidual) {
      row_.loss = passed_ + diagonal_form(row_.x);
      for_each_vector([&](size_t k) HWY_ATTR {
        store(hn::NegMulAdd(diagonal(k), load(row_.x + k), load(sum_ + k)), residual_ + k);
        store(splat(0), direction_ + k);
      });
    } else {
      const float length = ratio(progress_, passed_ + diagonal_form(direction_));
      row_.loss -= double{length} * progress_;
      for_each_vector([&](size_t k) HWY_ATTR {
        const Vector direction = load(direction_ + k);
        store(hn::MulAdd(splat(length), direction, load(row_.x + k)), row_.x + k);
        if constexpr (kPass == Pass::kProduct) {
          const Vector change = hn::NegMulAdd(diagonal(k), direction, load(sum_ + k));
          store(hn::MulAdd(splat(length), change, load(residual_ + k)), residual_ + k);
        }
      });
    }
    if constexpr (kPass != Pass::kCurvature) turn();
  }

 private:
  // A row that is solved, or has collapsed to 0, makes both terms vanish.
  static float ratio(double above, double below) {
    constexpr double kLeast = 1e-30;
    return below > kLeast ? static_cast<float>(above / below) : 0;
  }

  template <class Body>
  HWY_INLINE void for_each_vector(const Body& body) const {
    for (size_t k = 0; k < stride_; k += kLanes) body(k);
  }

  HWY_INLINE Vector diagonal(size_t k) const {
    return hn::Add(load(pull_ + k), splat(row_.penalty));
  }

  // v^T D v.
  HWY_INLINE float diagonal_form(const float* v) const {
    Vector sum = splat(0);
    for_each_vector([&](size_t k) HWY_ATTR {
      sum = hn::MulAdd(hn::Mul(diagonal(k), load(v + k)), load(v + k), sum);
    });
    return sum_lanes(sum);
  }

  // The next direction: the preconditioned residual, made conjugate to the last direction.
  HWY_INLINE void turn() {
    // Without regularization, a factor that no partner uses has no diagonal.
    constexpr float kLeastDiagonal = 1e-10F;
    const Vector penalty = splat(std::max(row_.penalty, kLeastDiagonal));
    Vector products = splat(0);
    for_each_vector([&](size_t k) HWY_ATTR {
      const Vector expected = hn::MulAdd(load(pull_ + k), splat(1 + row_.pull_of_entries), penalty);
      const Vector scaled = hn::Div(load(residual_ + k), expected);
      products = hn::MulAdd(scaled, load(residual_ + k), products);
      store(scaled, sum_ + k);
    });
    const float progress = sum_lanes(products);
    const Vector kept = splat(ratio(progress, progress_));
    for_each_vector([&](size_t k) HWY_ATTR {
      store(hn::MulAdd(kept, load(direction_ + k), load(sum_ + k)), direction_ + k);
      store(splat(0), sum_ + k);
    });
    progress_ = progress;
    passed_ = 0;
  }

  RowProblem& row_;
  const float* pull_;
  size_t stride_;
  float* residual_;
  float* direction_;
  float* sum_;          // what a pass adds up
  double passed_ = 0;   // what it returns
  float progress_ = 0;  // the residual times its preconditioned form
};

// Calls run<Pass>() for the passes of this many steps.
template <class Run>
HWY_INLINE void for_each_pass(uint32_t steps, const Run& run) {
  run.template operator()<Pass::kResidual>();
  for (uint32_t step = 1; step < steps; ++step) run.template operator()<Pass::kProduct>();
  run.template operator()<Pass::kCurvature>();
}

// Entries whose partners to fetch while `entries` are passed, or none if they are in cache.
inline std::span<const Entry> shortly_after(std::span<const Entry> entries) {
  constexpr size_t kAhead = kEntriesBeyond - 4;
  return {entries.data() + kAhead, entries.size()};
}

template <size_t kStride>
void solve_each_with(const FixedSide& side, std::span<RowProblem> rows, uint32_t steps,
                     float* scratch) {
  const EntrySums<kStride> sums(side);
  for (size_t at = 0; at < rows.size(); ++at) {
    const std::span<const Entry> entries = rows[at].entries;
    const std::span<const Entry> next = rows[std::min(at + 1, rows.size() - 1)].entries;
    ConjugateGradients row(side, rows[at], scratch);
    for_each_pass(steps, [&]<Pass kPass>() HWY_ATTR {
      // Only the first pass waits for memory, so the second fetches the next row's partners.
      row.pass<kPass>(sums, entries,
                      kPass == Pass::kResidual  ? shortly_after(entries)
                      : kPass == Pass::kProduct ? next
                                                : next.first(0));
      row.advance<kPass>();
    });
  }
}

template <size_t kStride>
void solve_together_with(const FixedSide& side, std::span<RowProblem> rows, uint32_t steps,
                         std::span<const uint32_t> tile_ends, float* scratch) {
  const EntrySums<kStride> sums(side);
  std::vector<ConjugateGradients> solvers;
  solvers.reserve(rows.size());
  for (RowProblem& row : rows) {
    solvers.emplace_back(side, row, scratch + solvers.size() * kScratchVectors * side.stride);
  }
  std::vector<std::span<const Entry>> left(rows.size());
  for_each_pass(steps, [&]<Pass kPass>() HWY_ATTR {
    std::ranges::transform(rows, left.begin(), &RowProblem::entries);
    for (const uint32_t end : tile_ends) {
      for (size_t at = 0; at < rows.size(); ++at) {
        size_t count = 0;
        while (count < left[at].size() && left[at][count].partner < end) ++count;
        const std::span<const Entry> entries = left[at].first(count);
        solvers[at].pass<kPass>(sums, entries, shortly_after(entries));
        left[at] = left[at].subspan(count);
      }
    }
    for (ConjugateGradients& row : solvers) row.advance<kPass>();
  });
}

// Short rows gain most from a length that is known when compiling.
inline constexpr bool kUnrollsShortRows = kLanes >= 8;

inline void solve_each(const FixedSide& side, std::span<RowProblem> rows, uint32_t steps,
                       float* scratch) {
  if constexpr (kUnrollsShortRows) {
    if (side.stride == 64) return solve_each_with<64>(side, rows, steps, scratch);
  }
  solve_each_with<0>(side, rows, steps, scratch);
}

inline void solve_together(const FixedSide& side, std::span<RowProblem> rows, uint32_t steps,
                           std::span<const uint32_t> tile_ends, float* scratch) {
  if constexpr (kUnrollsShortRows) {
    if (side.stride == 64) return solve_together_with<64>(side, rows, steps, tile_ends, scratch);
  }
  solve_together_with<0>(side, rows, steps, tile_ends, scratch);
}

}  // namespace tilemf::als::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
