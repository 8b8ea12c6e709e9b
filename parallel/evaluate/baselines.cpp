#include "parallel/evaluate/baselines.h"

#include "parallel/runtime/threads.h"

namespace tilemf {
namespace {

// A bias is shrunk as if its row had this many more ratings without one. That is the noise's
// variance over the biases', so it holds on any scale.
constexpr double kUnbiasedRatings = 5;

// Gives each user, or each item, its best bias given the other side's.
template <bool kUsers>
void solve_biases(const Ratings& ratings, Factorization& model) {
  const Axis& axis = kUsers ? ratings.users : ratings.items;
  const uint32_t crossings = (kUsers ? ratings.items : ratings.users).stripes();
  float* const own = (kUsers ? model.users : model.items).biases.data();
  const float* const other = (kUsers ? model.items : model.users).biases.data();
  for_each_index(axis.stripes(), [&](size_t index) {
    const auto stripe = static_cast<uint32_t>(index);
    const uint32_t first = axis.stripe_bounds[stripe];
    std::vector<double> sums(axis.stripe_bounds[stripe + 1] - first);
    for (uint32_t across = 0; across < crossings; ++across) {
      const Block block = kUsers ? ratings.block(stripe, across) : ratings.block(across, stripe);
      for (size_t at = 0; at < block.size(); ++at) {
        const uint32_t user = block.user(at);
        const uint32_t item = block.item(at);
        sums[(kUsers ? user : item) - first] += block.value(at) - other[kUsers ? item : user];
      }
    }
    for (uint32_t row = first; row < axis.stripe_bounds[stripe + 1]; ++row) {
      const double count = axis.counts[row];
      own[row] = static_cast<float>((sums[row - first] - count * ratings.stats.mean) /
                                    (count + kUnbiasedRatings));
    }
  });
}

}  // namespace

Baselines score_baselines(const Ratings& train, const TestSet& valid, const Kernels& kernels) {
  constexpr int kRounds = 3;  // the sides hardly interact, so they settle at once
  Factorization model({.model = ModelKind::kBiased, .rank = 1}, train);
  const double mean_rmse = valid.evaluate(model, kernels).rmse();
  for (int round = 0; round < kRounds; ++round) {
    solve_biases<false>(train, model);
    solve_biases<true>(train, model);
  }
  return {mean_rmse, valid.evaluate(model, kernels).rmse()};
}

}  // namespace tilemf
