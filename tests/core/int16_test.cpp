// The 16-bit kernels: one against the equations, and all against a plain loop, bit for bit.
#include <bit>
#include <cmath>
#include <numeric>

#include <gmock/gmock.h>

#include "core/families/sgd/int16_scheme.h"
#include "core/kernels/int16/kernels.h"
#include "core/kernels/kernels.h"
#include "core/model/factorization.h"
#include "core/random.h"

namespace tilemf::int16 {
namespace {

constexpr uint32_t kTestRows = 400;

int32_t within(Random& random, int32_t bound) {
  return static_cast<int32_t>(random.below(2U * bound + 1)) - bound;
}

struct TestSide {
  TestSide(uint32_t stride, int32_t largest, Random& random) : vectors(size_t{kTestRows} * stride) {
    for (int16_t& factor : vectors) factor = static_cast<int16_t>(within(random, largest));
    for (int32_t& bias : biases) bias = within(random, 1 << (kScoreBits - 1));
  }
  bool operator==(const TestSide& other) const {
    return std::ranges::equal(vectors, other.vectors) && biases == other.biases;
  }

  Buffer<int16_t> vectors;
  std::vector<int32_t> biases = std::vector<int32_t>(kTestRows);
};

// Ratings from 1 to 5, away from row 0. With `spread` 0 only a fan repeats a row, and otherwise
// this many rows take all the ratings.
struct TestBlock {
  TestBlock(size_t fan_count, size_t single_count, uint32_t level_count, uint32_t spread,
            Random& random)
      : fans(fan_count), singles(single_count) {
    const auto row = [&](size_t at) {
      return static_cast<uint16_t>(spread == 0 ? at : random.below(spread));
    };
    for (uint32_t at = 0; at < level_count; ++at) {
      levels.push_back(1 + static_cast<float>(4 * at) / static_cast<float>(level_count - 1));
    }
    for (size_t at = 0; at < fans * kFanSize + singles; ++at) {
      users.push_back(row(at));
      codes.push_back(static_cast<uint8_t>(random.below(level_count)));
      values.push_back(levels[codes.back()]);
    }
    for (size_t at = 0; at < fans + singles; ++at) items.push_back(row(at));
    users.resize(users.size() + kReadAhead, UINT16_MAX);
    items.resize(items.size() + kReadAhead, UINT16_MAX);
  }

  Block view(bool coded) const {
    return {.first_user = 3,
            .first_item = 7,
            .fans = fans,
            .singles = singles,
            .users = users.data(),
            .items = items.data(),
            .codes = coded ? codes.data() : nullptr,
            .values = coded ? levels.data() : values.data(),
            .levels = coded ? levels.size() : 0,
            .may_read_ahead = may_read_ahead};
  }

  size_t fans;
  size_t singles;
  bool may_read_ahead = true;
  std::vector<uint16_t> users;
  std::vector<uint16_t> items;
  std::vector<uint8_t> codes;
  std::vector<float> levels;
  std::vector<float> values;
};

// A model whose unit is 1, and whose mean is 3.
struct TestModel {
  TestModel(uint32_t stride, int32_t largest, Random& random)
      : users(stride, largest, random), items(stride, largest, random) {
    step.stride = stride;
    step.offset = 3;
    step.scale = static_cast<float>(1 << kScoreBits);
  }

  Errors train(Isa isa, bool biased, const TestBlock& block, bool coded,
               BatchSize batch = BatchSize::kWide) {
    std::vector<int32_t> levels(block.levels.size());
    std::ranges::transform(block.levels, levels.begin(),
                           [&](float level) { return score_of(level, step.offset, step.scale); });
    Step own = step;
    own.users = {users.vectors.data(), users.biases.data()};
    own.items = {items.vectors.data(), items.biases.data()};
    own.levels = levels.data();
    return int16::kernels_for(isa).sgd(biased, step.stride, batch)(own, block.view(coded));
  }

  TestSide users;
  TestSide items;
  Step step;
};

TEST(Int16Kernels, TheScalarOneTakesTheDocumentedSteps) {
  constexpr uint32_t kStride = 96;
  constexpr double kRate = 0.0625;
  constexpr double kBiasRate = 0.125;
  for (const bool biased : {false, true}) {
    Random random(1);
    const TestBlock ratings(60, 43, 9, 0, random);
    const Block block = ratings.view(true);
    TestModel model(kStride, 3500, random);
    model.step.learning_rate = static_cast<uint32_t>(kRate * (1 << kRateBits));
    model.step.bias_learning_rate = static_cast<uint32_t>(kBiasRate * (1 << kBiasRateBits));
    const TestModel old = model;
    const Errors errors = model.train(Isa::kScalar, biased, ratings, true);

    // A fan's item moves by the sum of its steps, so all errors are those of the old rows.
    std::vector<double> p(old.users.vectors.begin(), old.users.vectors.end());
    std::vector<double> q(old.items.vectors.begin(), old.items.vectors.end());
    std::vector<double> user_biases(old.users.biases.begin(), old.users.biases.end());
    std::vector<double> item_biases(old.items.biases.begin(), old.items.biases.end());
    double squares = 0;
    double largest = 0;
    for (size_t at = 0; at < block.size(); ++at) {
      const size_t user = block.user(at);
      const size_t item = block.item(at);
      const int16_t* const old_p = &old.users.vectors[user * kStride];
      const int16_t* const old_q = &old.items.vectors[item * kStride];
      double score = std::inner_product(old_p, old_p + kStride, old_q, 0.0);
      if (biased) score += old.users.biases[user] + old.items.biases[item];
      const double error = block.value(at) - 3 - std::ldexp(score, -kScoreBits);
      squares += error * error;
      largest = std::max(largest, std::abs(error));
      for (size_t k = 0; k < kStride; ++k) {
        p[user * kStride + k] += kRate * error * old_q[k];
        q[item * kStride + k] += kRate * error * old_p[k];
      }
      user_biases[user] += biased ? std::ldexp(kBiasRate * error, kScoreBits) : 0;
      item_biases[item] += biased ? std::ldexp(kBiasRate * error, kScoreBits) : 0;
    }
    // Each step is rounded, by about half of the last bit, and so is each error.
    const auto near = [](double tolerance, const std::vector<double>& expected) {
      return testing::Pointwise(testing::DoubleNear(tolerance), expected);
    };
    EXPECT_THAT(std::span(model.users.vectors), near(0.7, p));
    EXPECT_THAT(std::span(model.items.vectors), near(4 * 0.7, q));
    const double bias_rounding = std::ldexp(kBiasRate, kScoreBits - kErrorBits);
    EXPECT_THAT(model.users.biases, near(bias_rounding, user_biases));
    EXPECT_THAT(model.items.biases, near(4 * bias_rounding, item_biases));
    EXPECT_NEAR(std::ldexp(errors.sum_of_squares, -kSquareBits), squares, 1e-3 * squares);
    EXPECT_NEAR(std::ldexp(std::sqrt(errors.largest_square), -kErrorBits), largest, 1e-3);
  }
}

TEST(Int16Kernels, EachRatingShrinksItsRowsAtOnePhaseOfItsInterval) {
  constexpr uint32_t kInterval = 7;
  Random random(2);
  const TestBlock ratings(70, 35, 5, 0, random);
  TestModel model(16, 0, random);
  for (TestSide* side : {&model.users, &model.items}) {
    std::ranges::fill(side->vectors, 4096);
    std::ranges::fill(side->biases, 1 << 24);
  }
  constexpr int16_t kHalf = 1 << (kShareBits - 1);
  for (uint32_t phase = 0; phase < kInterval; ++phase) {
    model.step.user_shrink = model.step.item_shrink =
        model.step.bias_shrink = {kInterval, phase, kHalf};
    model.train(Isa::kScalar, true, ratings, false);
  }
  const Block block = ratings.view(false);
  for (const auto& [side, row_of] :
       {std::pair(&model.users, &Block::user), {&model.items, &Block::item}}) {
    std::vector<int> counts(kTestRows);
    for (size_t at = 0; at < block.size(); ++at) ++counts[(block.*row_of)(at)];
    for (size_t row = 0; row < kTestRows; ++row) {
      ASSERT_EQ(side->vectors[row * 16 + 15], 4096 >> counts[row]) << row;
      ASSERT_EQ(side->biases[row], 1 << 24 >> counts[row]) << row;
    }
  }
}

// The kernel's definition, one number at a time.
class PlainDescent {
 public:
  PlainDescent(TestModel& model, const Block& block, bool biased)
      : model_(model), step_(model.step), block_(block), biased_(biased) {}

  Errors run(size_t batch) {
    take_run(0, block_.fans * kFanSize, kFanSize, batch);
    take_run(block_.fans * kFanSize, block_.size(), 1, batch);
    return total_;
  }

 private:
  // The first batch is the short one, and each is scored before the one before it is applied.
  void take_run(size_t begin, size_t end, size_t per_item, size_t batch) {
    if (begin == end) return;
    size_t scored = begin + (end - begin - 1) % batch + 1;
    score(begin, scored);
    for (; begin < end; begin = scored, scored += batch, ++batches_) {
      score(scored, std::min(end, scored + batch));
      for (size_t at = begin; at < scored; at += per_item) update(at, at + per_item);
    }
  }

  void score(size_t begin, size_t end) {
    for (size_t at = begin; at < end; ++at) {
      int64_t rest = score_of(block_.value(at), step_.offset, step_.scale);
      for (size_t k = 0; k < step_.stride; ++k) rest -= user(at, k) * item(at, k);
      if (biased_) rest -= int64_t{user_bias(at)} + item_bias(at);
      const int32_t error = errors_[at] = static_cast<int32_t>(rest) >> 16;
      const auto square = static_cast<uint32_t>(error * error);
      total_ += {square >> (2 * kErrorBits - kSquareBits), square};
    }
  }

  void update(size_t begin, size_t end) {
    for (size_t k = 0; k < step_.stride; ++k) {
      const int16_t old_q = item(begin, k);
      int16_t& q = item(begin, k);
      for (size_t at = begin; at < end; ++at) q = shrunk(q, step_.item_shrink);
      for (size_t at = begin; at < end; ++at) {
        const int64_t step = (int64_t{errors_[at]} * step_.learning_rate + 0x8000) >> 16;
        q = moved(q, user(at, k), step);
        user(at, k) = moved(shrunk(user(at, k), step_.user_shrink), old_q, step);
      }
    }
    if (!biased_) return;
    for (size_t at = begin; at < end; ++at) shrink_bias(item_bias(at));
    for (size_t at = begin; at < end; ++at) {
      shrink_bias(user_bias(at));
      for (int32_t* bias : {&user_bias(at), &item_bias(at)}) {
        *bias = static_cast<int32_t>(*bias + int64_t{errors_[at]} * step_.bias_learning_rate);
      }
    }
  }

  int32_t share_due(const Shrink& shrink) const {
    return batches_ % shrink.interval == shrink.first ? shrink.share : 0;
  }
  static int64_t times(int16_t factor, int64_t share) { return (factor * share + 0x4000) >> 15; }
  int16_t shrunk(int16_t factor, const Shrink& shrink) const {
    return static_cast<int16_t>(factor - times(factor, share_due(shrink)));
  }
  static int16_t moved(int16_t factor, int16_t other, int64_t step) {
    return static_cast<int16_t>(
        std::clamp<int64_t>(factor + times(other, step), INT16_MIN, INT16_MAX));
  }
  void shrink_bias(int32_t& bias) const { bias -= (bias >> 15) * share_due(step_.bias_shrink); }

  int16_t& user(size_t at, size_t k) {
    return model_.users.vectors[block_.user(at) * step_.stride + k];
  }
  int16_t& item(size_t at, size_t k) {
    return model_.items.vectors[block_.item(at) * step_.stride + k];
  }
  int32_t& user_bias(size_t at) { return model_.users.biases[block_.user(at)]; }
  int32_t& item_bias(size_t at) { return model_.items.biases[block_.item(at)]; }

  TestModel& model_;
  const Step& step_;
  Block block_;
  bool biased_;
  std::vector<int32_t> errors_ = std::vector<int32_t>(block_.size());
  size_t batches_ = 0;
  Errors total_;
};

// Also where rows repeat, factors saturate and scores wrap around.
TEST(Int16Kernels, EveryInstructionSetEqualsThePlainLoop) {
  constexpr std::pair<size_t, size_t> kSizes[] = {{0, 0},  {0, 1},  {1, 0},    {2, 3},   {4, 16},
                                                  {5, 17}, {64, 8}, {65, 600}, {331, 30}};
  Random random(3);
  for (const uint32_t stride : {16, 32, 64, 96, 128, 224, 1024}) {
    for (const auto& [fans, singles] : kSizes) {
      for (const int variant : {0, 1, 2, 3}) {
        const bool biased = variant % 2 == 0;
        const BatchSize batch = variant < 2 ? BatchSize::kWide : BatchSize::kNarrow;
        const uint32_t levels = std::array{2, 10, 16, 17, 32, 33, 256}[random.below(7)];
        TestBlock block(fans, singles, levels, random.below(2) == 0 ? 3 : 300, random);
        block.may_read_ahead = random.below(5) > 0;
        const bool coded = random.below(4) > 0;
        TestModel start(stride, random.below(3) == 0 ? INT16_MAX : 3000, random);
        start.step.learning_rate = random.below(1 << (kRateBits - 3));
        start.step.bias_learning_rate = random.below(1 << (kBiasRateBits - 3));
        const uint32_t longest = random.below(2) == 0 ? 12 : 1000;
        for (Shrink* shrink :
             {&start.step.user_shrink, &start.step.item_shrink, &start.step.bias_shrink}) {
          const uint32_t interval = 1 + random.below(longest);
          *shrink = {interval, random.below(interval), static_cast<int16_t>(random.below(2000))};
        }
        TestModel expected = start;
        const Errors errors = PlainDescent(expected, block.view(coded), biased)
                                  .run(batch == BatchSize::kWide ? kWideBatch : kNarrowBatch);
        ASSERT_EQ(expected.users == start.users, fans + singles == 0);
        for (const Isa isa : available_isas()) {
          TestModel model = start;
          EXPECT_TRUE(model.train(isa, biased, block, coded, batch) == errors &&
                      model.users == expected.users && model.items == expected.items)
              << name_of(isa) << ", stride " << stride << ", " << fans << " fans, variant "
              << variant;
        }
      }
    }
  }
}

TEST(Int16Kernels, NoRankHasLongerRowsThanTheNextPowerOfTwo) {
  for (uint32_t rank = 1; rank <= 1024; ++rank) {
    EXPECT_GE(int16::stride_for(rank), tilemf::stride_for(rank));
    EXPECT_LE(int16::stride_for(rank), std::max(16U, std::bit_ceil(rank)));
  }
}

TEST(Int16Kernels, EveryFactorComesBackFromAFloatAndShrinksAlike) {
  Buffer<int16_t> all(1 << 16);
  std::iota(all.begin() + 1, all.end(), -INT16_MAX);
  for (const Isa isa : available_isas()) {
    const Kernels& kernels = int16::kernels_for(isa);
    std::vector<float> floats(all.size());
    Buffer<int16_t> back(all.size());
    for (const float scale : {1e-12F, 9.1e-5F, 3.3F}) {
      kernels.to_floats(all, scale, floats.data());
      EXPECT_EQ(floats.back(), INT16_MAX * scale);
      kernels.from_floats(floats, 1 / scale, back.data());
      EXPECT_TRUE(std::ranges::equal(back, all)) << name_of(isa) << ' ' << scale;
    }
    kernels.from_floats(std::array{0.49F, -0.51F, 2.5F, 4e4F, -1e30F}, 1, back.data());
    EXPECT_THAT(std::span(back).first(5), testing::ElementsAre(0, -1, 3, INT16_MAX, -INT16_MAX));
    EXPECT_EQ(kernels.max_magnitude(std::span(all).subspan(16, 32)), INT16_MAX - 15);
    EXPECT_EQ(kernels.max_magnitude(std::span(all).subspan(1 << 15, 48)), 47);

    back = all;
    kernels.shrink(back, 1000);
    for (size_t at = 0; at < all.size(); ++at) {
      ASSERT_EQ(back[at], all[at] - std::floor(all[at] * 1000 / 32768.0 + 0.5)) << name_of(isa);
    }
  }
}

TEST(Int16Kernels, DotPairsAreExactOnEveryInstructionSet) {
  Random random(3);
  for (const uint32_t stride : {16, 32, 96}) {
    TestSide users(stride, 3000, random);
    TestSide items(stride, 3000, random);
    const std::vector<uint32_t> p = {5, 0, 399, 5, 7, kUnknownRow};
    const std::vector<uint32_t> q = {9, 9, 0, 399, 1, 2};
    for (const Isa isa : available_isas()) {
      std::vector<float> dots(p.size());
      int16::kernels_for(isa).dot_pairs({users.vectors.data(), p.data()},
                                        {items.vectors.data(), q.data()}, stride, 0.5F, dots);
      for (size_t n = 0; n + 1 < p.size(); ++n) {
        const int16_t* const row = &users.vectors[size_t{p[n]} * stride];
        const int sum =
            std::inner_product(row, row + stride, &items.vectors[size_t{q[n]} * stride], 0);
        EXPECT_EQ(dots[n], 0.5F * static_cast<float>(sum)) << name_of(isa) << ' ' << stride;
      }
    }
  }
}

// So a seed starts both precisions alike, and their results differ by less than two seeds' do.
TEST(Int16Start, HasTheFloatStartsDraws) {
  std::vector<float> exact(5001);
  std::vector<float> portable(exact.size());
  tilemf::kernels_for(Isa::kAuto).fill_normal(7, 2, exact);
  fill_normal(7, 2, portable);
  EXPECT_THAT(portable, testing::Pointwise(testing::FloatNear(0.04F), exact));
}

TEST(Int16Scheme, LumpsAddUpToTheRegularizationAtAnyLearningRate) {
  const uint32_t bounds[] = {0, 1};
  Ratings ratings;
  ratings.users.stripe_bounds = ratings.items.stripe_bounds = bounds;
  for (const double lr : {0.005, 0.03, 0.1}) {
    for (const double reg : {0.004, 0.027, 0.09, 0.5}) {
      const Settings settings{.model = ModelKind::kBiased,
                              .rank = 32,
                              .lr = lr,
                              .user_reg = reg,
                              .item_reg = reg,
                              .bias_lr = lr,
                              .bias_reg = reg};
      const sgd::Int16Scheme scheme(settings, ratings,
                                    {.mean = 3, .deviation = 1, .min = 1, .max = 5});
      const Step step = scheme.plan(0, 0, 0, 1, BatchSize::kWide).step;
      EXPECT_EQ(scheme.plan(0, 0, 0, 1, BatchSize::kNarrow).step.item_shrink.interval % 2, 1);
      for (const Shrink& shrink : {step.user_shrink, step.item_shrink, step.bias_shrink}) {
        const double kept = 1 - std::ldexp(shrink.share, -kShareBits);
        EXPECT_NEAR(-std::log(kept) / shrink.interval, lr * reg, 0.04 * lr * reg)
            << lr << ' ' << reg;
        EXPECT_LT(shrink.first, shrink.interval);
      }
      if (lr == 0.1 && reg < 0.1) {
        EXPECT_LE(step.item_shrink.interval, std::max(1U, step.user_shrink.interval / kFanSize));
      }
    }
  }
}

// From the settings to the trained rows. This also runs on Arm, where the whole program is not
// tested. A change that alters it alters every user's model.
TEST(Int16Scheme, TrainsABlockToTheSameBitsOnEveryCpu) {
  Random random(4);
  const TestBlock block(300, 150, 9, 60, random);
  const uint32_t bounds[] = {0, kTestRows};
  Ratings ratings;
  ratings.users.stripe_bounds = ratings.items.stripe_bounds = bounds;
  ratings.codes = block.codes;
  ratings.values = block.levels;
  const RatingStats stats{.mean = 3.1, .deviation = 1.3, .min = 1, .max = 5};
  const Settings settings{.model = ModelKind::kBiased,
                          .rank = 32,
                          .lr = 0.04,
                          .user_reg = 0.07,
                          .item_reg = 0.05,
                          .bias_lr = 0.02,
                          .bias_reg = 0.05,
                          .seed = 1};
  const sgd::Int16Scheme scheme(settings, ratings, stats);
  for (const Isa isa : available_isas()) {
    TestModel model(settings.rank, 0, random);
    for (uint64_t key = 0; TestSide * side : {&model.users, &model.items}) {
      std::vector<float> start(side->vectors.size());
      fill_normal(++key, 0.1F, start);
      int16::kernels_for(isa).from_floats(start, 1 / scheme.factor_value(), side->vectors.data());
      std::ranges::fill(side->biases, scheme.to_bias(0.3F));
    }
    uint64_t checksum = 0;
    for (uint32_t epoch = 0; epoch < 10; ++epoch) {
      const BatchSize batch = epoch < 3 ? BatchSize::kNarrow : BatchSize::kWide;
      model.step = scheme.plan(0, 0, epoch, (10 - epoch) / 10.0, batch).step;
      const Errors errors = model.train(isa, true, block, epoch % 2 == 0, batch);
      checksum = mix(checksum + std::bit_cast<uint64_t>(scheme.squared_errors(errors)));
    }
    for (const TestSide* side : {&model.users, &model.items}) {
      for (const int16_t factor : side->vectors) checksum = mix(checksum + factor);
      for (const int32_t bias : side->biases) {
        checksum = mix(checksum + std::bit_cast<uint32_t>(scheme.from_bias(bias)));
      }
    }
    EXPECT_EQ(checksum, 877171715330843365U) << name_of(isa);
  }
}

}  // namespace
}  // namespace tilemf::int16
