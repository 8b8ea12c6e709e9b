#include <cmath>
#include <numeric>
#include <utility>

#include <gmock/gmock.h>

#include "core/families/bpr/sampler.h"
#include "core/model/factorization.h"

namespace tilemf::bpr {
namespace {

constexpr Step kRates{.lr = 0.125F, .user_reg = 0.25F, .item_reg = 0.5F};

// Element k of the point toward which the users are pulled.
float centre_at(size_t k) { return static_cast<float>(k % 5) / 8; }

// -log sigmoid(p.(q_i - q_j)), for the three rows end to end; and the same with the penalties.
double ranking_loss(std::span<const double> x) {
  const size_t n = x.size() / 3;
  double score = 0;
  for (size_t k = 0; k < n; ++k) score += x[k] * (x[n + k] - x[2 * n + k]);
  return std::log1p(std::exp(-score));
}

double penalized_loss(std::span<const double> x) {
  double loss = ranking_loss(x);
  for (size_t k = 0; k < x.size(); ++k) {
    const bool of_user = k < x.size() / 3;
    const double gap = x[k] - (of_user ? centre_at(k) : 0);
    loss += (of_user ? kRates.user_reg : kRates.item_reg) * gap * gap / 2;
  }
  return loss;
}

// Triple n has rows 3n, 3n + 1 and 3n + 2, so that no step sees another.
Batch separate_triples(std::span<float> rows, size_t stride, Random& random) {
  Batch batch{};
  batch.size = rows.size() / (3 * stride);
  for (size_t at = 0; at < batch.size + Batch::kBeyond; ++at) {
    float* const first = &rows[std::min(at, batch.size - 1) * 3 * stride];
    batch.triples[at] = {first, first + stride, first + 2 * stride};
    batch.weights[at] = at < batch.size ? static_cast<float>(2 * random.uniform()) : 0;
  }
  return batch;
}

TEST(BprKernel, StepsAlongTheGradientByFiniteDifferences) {
  for (const auto& [stride, triples] :
       {std::pair<uint32_t, size_t>(16, Batch::kMostTriples), {48, 1}, {64, 7}, {80, 18}}) {
    Random random(stride);
    Buffer<float> start(triples * 3 * stride);
    for (float& value : start) value = static_cast<float>(2 * random.uniform() - 1);
    std::vector<double> gradient(start.size());
    std::vector<double> losses;
    for (size_t first = 0; first < start.size(); first += 3 * stride) {
      std::vector<double> x(start.data() + first, start.data() + first + 3 * stride);
      losses.push_back(ranking_loss(x));
      const double here = penalized_loss(x);
      for (size_t k = 0; k < x.size(); ++k) {
        constexpr double kNudge = 1e-7;
        const double kept = std::exchange(x[k], x[k] + kNudge);
        gradient[first + k] = (penalized_loss(x) - here) / kNudge;
        x[k] = kept;
      }
    }

    for (const Isa isa : available_isas()) {
      Buffer<float> rows = start;
      const Batch batch = separate_triples(rows, stride, random);
      Step step = kRates;
      step.stride = stride;
      Buffer<float> centre(stride);
      for (size_t k = 0; k < stride; ++k) centre[k] = centre_at(k);
      step.user_centre = centre.data();
      const float loss = kernel_for(isa, stride)(step, batch);
      const double expected = std::inner_product(losses.begin(), losses.end(), batch.weights, 0.0);
      EXPECT_NEAR(loss, expected, 1e-4 * expected) << name_of(isa) << stride;
      for (size_t at = 0; at < rows.size(); ++at) {
        const double move = -step.lr * batch.weights[at / (3 * stride)] * gradient[at];
        ASSERT_NEAR(rows[at] - start[at], move, 1e-5) << name_of(isa) << stride << ' ' << at;
      }
    }
  }
}

TEST(BprKernel, ReportsRowsThatAreNoLongerNumbers) {
  for (const Isa isa : available_isas()) {
    Random random(1);
    Buffer<float> rows(3 * kLineFloats);
    rows[0] = NAN;
    const Batch batch = separate_triples(rows, kLineFloats, random);
    const Buffer<float> centre(kLineFloats);
    const Step step{kLineFloats, 0.1F, 0, 0, centre.data()};
    EXPECT_TRUE(std::isnan(kernel_for(isa, kLineFloats)(step, batch))) << name_of(isa);
  }
}

TEST(BprStripes, EachIsInOnePair) {
  for (const uint32_t stripes : {1, 2, 7, 128}) {
    std::vector<int> pairs_with(stripes);
    for (const auto& [first, second] : pair_stripes(stripes, 5)) {
      ++pairs_with[first];
      if (second != first) ++pairs_with[second];
    }
    EXPECT_THAT(pairs_with, testing::Each(1));
    EXPECT_EQ(pair_stripes(stripes, 5).size(), (stripes + 1) / 2);
  }
  EXPECT_NE(pair_stripes(128, 5), pair_stripes(128, 6));
}

}  // namespace
}  // namespace tilemf::bpr
