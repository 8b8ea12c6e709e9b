#include "parallel/learners/als/side.h"

#include <algorithm>
#include <numeric>

#include "core/families/als/family.h"
#include "core/kernels/flush_denormals.h"
#include "parallel/features/regression.h"
#include "parallel/runtime/threads.h"

namespace tilemf::als {
namespace {

// Each epoch starts from the last, so a row's system need not be solved exactly.
constexpr uint32_t kSteps = 2;
// About half of a core's L2 cache: the size of a tile, and of a short row's partners at most.
constexpr size_t kCachedFloats = size_t{1} << 17;
constexpr size_t kMostRowsTogether = 512;
// The partners' floats that one batch reads in a pass. These bound the time to a cancellation.
constexpr size_t kShortBatchFloats = size_t{1} << 21;
constexpr size_t kLongBatchFloats = size_t{1} << 28;

// Each part of the rows has a Gramian of its own, and these are added up in order.
size_t gramian_parts(uint32_t rows, size_t stride) {
  constexpr size_t kMostFloats = size_t{1} << 23;
  return std::clamp<size_t>(rows / (4 * stride), 1,
                            std::min<size_t>(64, kMostFloats / (stride * stride)));
}

}  // namespace

Side::Side(Factors& factors, const Axis& axis, SparseRows<Entry> entries, double reg,
           const Settings& settings, const Kernels& kernels)
    : factors_(factors),
      entries_(std::move(entries)),
      reg_(reg),
      settings_(settings),
      kernels_(kernels) {
  size_t first = 0;
  for (const uint32_t end : axis.stripe_bounds) {
    if ((end - first) * factors.stride < kCachedFloats / 2 && end < axis.rows()) continue;
    tile_ends_.push_back(end);
    first = end;
  }
  make_batches();
}

uint64_t Side::working_bytes(uint32_t rows, uint32_t rank) {
  const size_t stride = stride_for(rank);
  constexpr size_t kMatricesToDecompose = 4;
  constexpr size_t kBytesPerRow = 32;  // its entries' bounds, its place in a batch and its loss
  const size_t floats =
      (gramian_parts(rows, stride) + kMatricesToDecompose) * stride * stride +
      arena_threads() * std::min<size_t>(rows, kMostRowsTogether) * kScratchVectors * stride;
  return floats * sizeof(float) + uint64_t{rows} * kBytesPerRow;
}

// Long rows come first and longest first, so that no thread is left with one at the end.
void Side::make_batches() {
  std::vector<uint32_t> rows(entries_.rows());
  std::iota(rows.begin(), rows.end(), 0);
  const auto floats_of = [&](uint32_t row) { return entries_[row].size() * factors_.stride; };
  const auto first_short = std::stable_partition(
      rows.begin(), rows.end(), [&](uint32_t row) { return floats_of(row) > kCachedFloats; });
  std::ranges::sort(rows.begin(), first_short, std::greater(), floats_of);

  const auto deal = [&](std::span<const uint32_t> some, size_t most_floats, bool together) {
    for (size_t floats = most_floats; const uint32_t row : some) {
      if (floats >= most_floats || batches_.back().rows.size() == kMostRowsTogether) {
        batches_.push_back({{}, together});
        floats = 0;
      }
      batches_.back().rows.push_back(row);
      floats += floats_of(row);
    }
  };
  const size_t share =
      entries_.entries().size() * factors_.stride / (4 * size_t{arena_threads()}) + 1;
  deal({rows.begin(), first_short}, std::min(share, kLongBatchFloats), true);
  deal({first_short, rows.end()}, std::min(share, kShortBatchFloats), false);
}

std::span<float> Side::vectors(size_t begin, size_t end) const {
  return std::span(factors_.vectors)
      .subspan(begin * factors_.stride, (end - begin) * factors_.stride);
}

Eigenbasis Side::eigenbasis() const {
  const size_t rows = factors_.rows();
  const size_t size = size_t{factors_.stride} * factors_.stride;
  const size_t parts = gramian_parts(factors_.rows(), factors_.stride);
  Buffer<float> sums(parts * size);
  for_each_index(parts, [&](size_t part) {
    [[maybe_unused]] const FlushDenormals flush;
    constexpr size_t kRowsBetweenChecks = 4096;
    const size_t end = rows * (part + 1) / parts;
    for (size_t row = rows * part / parts; row < end; row += kRowsBetweenChecks) {
      throw_if_cancelled();
      add_gramian(vectors(row, std::min(end, row + kRowsBetweenChecks)), factors_.stride, kernels_,
                  &sums[part * size]);
    }
  });
  for (size_t part = 1; part < parts; ++part) {
    for (size_t at = 0; at < size; ++at) sums[at] += sums[part * size + at];
  }
  [[maybe_unused]] const FlushDenormals flush;
  return {std::span(sums).first(size), settings_.rank};
}

void Side::centre_on(const SideFeatures& features) {
  const FeatureRegression regression =
      FeatureRegression::fitted_to(factors_, settings_.rank, features);
  centres_ = Buffer<float>(factors_.vectors.size());
  for_each_index(regression.lines() - 1, [&](size_t line) {
    for (uint32_t row = 0; row < factors_.rows(); ++row) {
      std::ranges::copy(regression.effect(row, static_cast<uint32_t>(line)),
                        &centres_[size_t{row} * factors_.stride + line * kLineFloats]);
    }
  });
}

void Side::rotate(const Eigenbasis& basis) {
  centres_ = {};
  constexpr size_t kRowsPerTask = 512;
  for_each_range(factors_.rows(), kRowsPerTask, [&](size_t begin, size_t end) {
    [[maybe_unused]] const FlushDenormals flush;
    basis.rotate(vectors(begin, end), kernels_);
  });
}

double Side::improve(const Side& fixed, std::span<const float> gramian) {
  const uint32_t stride = factors_.stride;
  const uint32_t partners = fixed.factors_.rows();
  const double unobserved = settings_.unobserved_weight;
  Buffer<float> pull(stride);
  std::ranges::transform(gramian, pull.begin(),
                         [&](float value) { return static_cast<float>(unobserved * value); });
  const FixedSide side{fixed.factors_.vectors.data(), stride, pull.data(),
                       settings_.values == Values::kCounts};

  std::vector<double> losses(factors_.rows());
  for_each_index(batches_.size(), [&](size_t number) {
    const Batch& batch = batches_[number];
    std::vector<RowProblem> problems;
    for (const uint32_t row : batch.rows) {
      const std::span<const Entry> entries = entries_[row];
      const double density = static_cast<double>(entries.size()) / partners;
      problems.push_back(
          {factors_.row(row), entries,
           static_cast<float>(row_penalty(reg_, settings_, entries.size(), partners)),
           static_cast<float>(density / unobserved), centre_of(row)});
    }
    Buffer<float> scratch((batch.together ? problems.size() : 1) * kScratchVectors * stride);
    [[maybe_unused]] const FlushDenormals flush;
    if (batch.together) {
      kernels_.solve_together(side, problems, kSteps, fixed.tile_ends_, scratch.data());
    } else {
      kernels_.solve_each(side, problems, kSteps, scratch.data());
    }
    for (size_t at = 0; at < problems.size(); ++at) losses[batch.rows[at]] = problems[at].loss;
  });
  return std::accumulate(losses.begin(), losses.end(), 0.0);
}

double Side::penalty(uint32_t partners) const {
  std::vector<double> terms(factors_.rows());
  constexpr size_t kRowsPerTask = 1024;
  for_each_range(terms.size(), kRowsPerTask, [&](size_t begin, size_t end) {
    for (auto row = static_cast<uint32_t>(begin); row < end; ++row) {
      const float* const x = factors_.row(row);
      const auto square_of_gap = [](float a, float b) { return (a - b) * (a - b); };
      const float* const centre = centre_of(row);
      terms[row] = row_penalty(reg_, settings_, entries_[row].size(), partners) *
                   (centre != nullptr ? std::transform_reduce(x, x + factors_.stride, centre, 0.0F,
                                                              std::plus(), square_of_gap)
                                      : std::transform_reduce(x, x + factors_.stride, x, 0.0F));
    }
  });
  return std::accumulate(terms.begin(), terms.end(), 0.0);
}

}  // namespace tilemf::als
