// The kernel's other losses, on every instruction set, against the manual's formulas.
#include <cmath>
#include <numeric>

#include <gtest/gtest.h>

#include "core/kernels/kernels.h"
#include "core/model/factorization.h"
#include "core/random.h"

namespace tilemf {
namespace {

constexpr double kLossScale = 1.5;

double formula_for(Loss loss, double rating, double x) {
  const double chance = 1 / (1 + std::exp(-x));
  switch (loss) {
    case Loss::kSquared: return (rating - x) * (rating - x) / 2;
    case Loss::kAbsolute: return kLossScale * std::abs(rating - x);
    case Loss::kCrossEntropy:
      return -kLossScale * (rating * std::log(chance) + (1 - rating) * std::log(1 - chance));
    case Loss::kPoisson: return kLossScale * (std::exp(x) - rating * x);
  }
  return NAN;
}

double slope_by_differences(Loss loss, double rating, double x) {
  constexpr double kNudge = 1e-6;
  return (formula_for(loss, rating, x + kNudge) - formula_for(loss, rating, x - kNudge)) /
         (2 * kNudge);
}

// A fan and five singles. User n has rating n, and no row but the fan's item has two.
struct SmallBlock {
  static constexpr size_t kRatings = 9;
  static constexpr uint16_t kOrder[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};

  SmallBlock(uint32_t length, float lowest_factor)
      : stride(length), users(kRatings * stride), items(users.size()) {
    Random random(stride);
    for (Buffer<float>* side : {&users, &items}) {
      for (float& value : *side)
        value = std::lerp(lowest_factor, 0.3F, static_cast<float>(random.uniform()));
    }
    for (float& value : values) value = static_cast<float>(random.uniform());
  }

  Block block() const {
    return {.fans = 1, .singles = 5, .users = kOrder, .items = kOrder, .values = values.data()};
  }

  void descend(const Kernels& kernels, SgdForm form, Loss loss, float lr, bool non_negative) {
    kernels.sgd(form, stride, BatchSize::kWide)(
        {.users = {users.data(), user_biases.data(), 0, no_penalties.data()},
         .items = {items.data(), item_biases.data(), 0, no_penalties.data()},
         .stride = stride,
         .lr = lr,
         .bias_lr = lr,
         .offset = 0.25F,
         .loss = loss,
         .loss_scale = kLossScale,
         .non_negative = non_negative,
         .highest = 1},
        block());
  }

  uint32_t stride;
  Buffer<float> users;
  Buffer<float> items;
  std::array<float, kRatings> values{};
  std::array<float, kRatings> user_biases{};
  std::array<float, kRatings> item_biases{};
  std::array<float, kRatings> no_penalties{};
};

constexpr SgdForm kOtherForms[] = {{.is_plain = false},
                                   {.has_biases = true, .is_plain = false},
                                   {.regularizes_rows = true, .is_plain = false}};

void expect_gradient(const Kernels& kernels, SgdForm form, Loss loss, uint32_t stride) {
  constexpr float kRate = 1e-4F;
  const SmallBlock before(stride, -0.3F);
  SmallBlock after = before;
  after.descend(kernels, form, loss, kRate, false);
  std::vector<double> item_moves(before.items.size());
  for (uint32_t user = 0; user < SmallBlock::kRatings; ++user) {
    const size_t item = before.block().item(user);
    const float* const p = &before.users[user * stride];
    const float* const q = &before.items[item * stride];
    const double descent = -slope_by_differences(loss, before.values[user],
                                                 std::inner_product(p, p + stride, q, 0.25));
    for (size_t k = 0; k < stride; ++k) {
      ASSERT_NEAR((after.users[user * stride + k] - p[k]) / kRate, descent * q[k], 3e-3);
      item_moves[item * stride + k] += descent * p[k];
    }
    ASSERT_NEAR(after.user_biases[user] / kRate, form.has_biases ? descent : 0, 1e-2);
  }
  for (size_t at = 0; at < item_moves.size(); ++at) {
    ASSERT_NEAR((after.items[at] - before.items[at]) / kRate, item_moves[at], 5e-3);
  }
}

TEST(Losses, EachStepFollowsTheGradientByFiniteDifferences) {
  for (const Kernels& kernels : available_kernels()) {
    for (const Loss loss : {Loss::kSquared, Loss::kAbsolute, Loss::kCrossEntropy, Loss::kPoisson}) {
      for (const SgdForm form : kOtherForms) {
        SCOPED_TRACE(testing::Message() << name_of(kernels.isa) << ' ' << name_of(loss));
        for (const uint32_t stride : {16, 64}) expect_gradient(kernels, form, loss, stride);
      }
    }
  }
}

TEST(Losses, NonNegativeFactorsStopAtZero) {
  for (const Kernels& kernels : available_kernels()) {
    SmallBlock free(64, 0);
    SmallBlock bounded = free;
    free.descend(kernels, kOtherForms[0], Loss::kSquared, 0.1F, false);
    bounded.descend(kernels, kOtherForms[0], Loss::kSquared, 0.1F, true);
    ASSERT_LT(std::ranges::min(free.users), 0);
    for (size_t at = 0; at < free.users.size(); ++at) {
      EXPECT_EQ(bounded.users[at], std::max(free.users[at], 0.0F));
      EXPECT_EQ(bounded.items[at], std::max(free.items[at], 0.0F));
    }
  }
}

TEST(Losses, TheTermsForFoldInAreThoseOfTheFormulas) {
  for (const Loss loss : {Loss::kSquared, Loss::kAbsolute, Loss::kCrossEntropy, Loss::kPoisson}) {
    for (const double x : {-2.0, 0.1, 3.0}) {
      const LossTerms terms = loss_terms(loss, kLossScale, 0.7, x);
      EXPECT_NEAR(terms.value, formula_for(loss, 0.7, x), 1e-9);
      EXPECT_NEAR(terms.descent, -slope_by_differences(loss, 0.7, x), 1e-6);
    }
  }
}

}  // namespace
}  // namespace tilemf
