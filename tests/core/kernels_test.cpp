// Every kernel, on every instruction set that this CPU runs, against plain double precision.
#include "core/kernels/kernels.h"

#include <cmath>
#include <limits>
#include <numeric>

#include <gmock/gmock.h>

#include "core/error.h"
#include "core/model/factorization.h"
#include "core/random.h"

namespace tilemf {
namespace {

constexpr uint32_t kRanks[] = {1, 3, 7, 8, 9, 16, 17, 32, 33, 64, 65, 128, 200, 1024};
std::string describe(const SgdForm& form) {
  return form.has_biases ? "biased" : form.regularizes_rows ? "pmf" : "mf";
}

constexpr SgdForm kMf{};
constexpr SgdForm kBiased{.adds_mean = true, .has_biases = true};
constexpr SgdForm kPmf{.adds_mean = true, .regularizes_rows = true};
constexpr SgdForm kForms[] = {
    kMf, kBiased, kPmf, {.regularizes_rows = true, .link = Link::kLogistic}};

struct RandomRows {
  RandomRows(uint32_t rows, uint32_t rank, Random& random)
      : stride(stride_for(rank)), vectors(size_t{rows} * stride) {
    const double scale = 2 / std::pow(rank, 0.25);
    for (uint32_t row = 0; row < rows; ++row) {
      for (uint32_t k = 0; k < rank; ++k) {
        vectors[row * stride + k] = static_cast<float>((random.uniform() - 0.5) * scale);
      }
      biases.push_back(static_cast<float>(random.uniform() - 0.5));
      penalties.push_back(static_cast<float>(random.uniform()));
    }
  }
  SgdSide side(float penalty) { return {vectors.data(), biases.data(), penalty, penalties.data()}; }
  // A row's vector, and then its bias.
  std::vector<double> row(uint32_t at) const {
    std::vector<double> values(&vectors[at * stride], &vectors[at * stride] + stride);
    values.push_back(biases[at]);
    return values;
  }

  uint32_t stride;
  Buffer<float> vectors;
  std::vector<float> biases;
  std::vector<float> penalties;
};

using Rows = std::vector<std::vector<double>>;

// A block of 5 fans and 11 singles, away from row 0, and the model around it.
struct BlockProblem {
  static constexpr uint32_t kRows = 40;

  // With `crowded`, a few rows take all the ratings. Otherwise only a fan repeats its item.
  BlockProblem(SgdForm chosen, uint32_t rank, bool crowded, float lr)
      : form(chosen), users(kRows, rank, random), items(kRows, rank, random) {
    for (uint16_t at = 0; at < 31; ++at) {
      user_column.push_back(static_cast<uint16_t>(crowded ? at % 5 : at));
      codes.push_back(static_cast<uint8_t>(random.below(5)));
      values.push_back(kLevels[codes.back()]);
    }
    for (uint16_t at = 0; at < 16; ++at) {
      item_column.push_back(static_cast<uint16_t>(crowded ? at % 2 : at));
    }
    user_column.resize(user_column.size() + kReadAhead);
    item_column.resize(item_column.size() + kReadAhead);
    step = {.users = users.side(0.3F),
            .items = items.side(0.2F),
            .stride = users.stride,
            .lr = lr,
            .bias_lr = lr * 2,
            .bias_penalty = 0.1F,
            .offset = 1,
            .range = 4};
  }

  Block block(bool coded) const {
    return {.first_user = 3,
            .first_item = 7,
            .fans = 5,
            .singles = 11,
            .users = user_column.data(),
            .items = item_column.data(),
            .codes = coded ? codes.data() : nullptr,
            .values = coded ? kLevels : values.data(),
            .levels = std::size(kLevels),
            .may_read_ahead = coded};
  }

  // All users, and then all items.
  Rows rows() const {
    Rows all;
    for (const RandomRows* side : {&users, &items}) {
      for (uint32_t at = 0; at < kRows; ++at) all.push_back(side->row(at));
    }
    return all;
  }

  double error(const Rows& at, size_t rating) const {
    const Block ratings = block(false);
    const auto& p = at[ratings.user(rating)];
    const auto& q = at[kRows + ratings.item(rating)];
    double score = std::inner_product(p.begin(), p.end() - 1, q.begin(), 0.0);
    if (form.has_biases) score += p.back() + q.back();
    if (form.link == Link::kLogistic) score = step.range / (1 + std::exp(-score));
    return ratings.value(rating) - step.offset - score;
  }

  double penalty(size_t row) const {
    if (!form.regularizes_rows) {
      return row < kRows ? step.users.penalty : step.items.penalty;
    }
    return row < kRows ? users.penalties[row] : items.penalties[row - kRows];
  }

  // The objective that the block's steps descend, as docs/models.md writes it.
  double loss(const Rows& at) const {
    const Block ratings = block(false);
    double sum = 0;
    for (size_t rating = 0; rating < ratings.size(); ++rating) {
      sum += std::pow(error(at, rating) / (form.link == Link::kLogistic ? step.range : 1), 2);
      for (const size_t row : {ratings.user(rating), kRows + ratings.item(rating)}) {
        const auto& v = at[row];
        sum += penalty(row) * std::inner_product(v.begin(), v.end() - 1, v.begin(), 0.0);
        if (form.has_biases) sum += step.bias_penalty * v.back() * v.back();
      }
    }
    return sum / 2;
  }

  // The block's steps, one rating after another, with errors from before the block.
  Rows reference(double& squared) const {
    const Block ratings = block(false);
    const Rows before = rows();
    Rows after = before;
    for (size_t rating = 0; rating < ratings.size(); ++rating) {
      double e = error(before, rating);
      squared += e * e;
      if (form.link == Link::kLogistic) {
        const double g = (ratings.value(rating) - step.offset - e) / step.range;
        e *= g * (1 - g) / step.range;
      }
      const size_t pair[] = {ratings.user(rating), kRows + ratings.item(rating)};
      for (const size_t side : {0, 1}) {
        auto& v = after[pair[side]];
        for (size_t k = 0; k < step.stride; ++k) {
          v[k] += step.lr * (e * before[pair[1 - side]][k] - penalty(pair[side]) * v[k]);
        }
        if (form.has_biases) v.back() += step.bias_lr * (e - step.bias_penalty * v.back());
      }
    }
    return after;
  }

  static constexpr float kLevels[] = {1, 2, 3.5F, 4, 5};
  Random random{7};
  SgdForm form;
  RandomRows users;
  RandomRows items;
  std::vector<uint16_t> user_column;
  std::vector<uint16_t> item_column;
  std::vector<uint8_t> codes;
  std::vector<float> values;
  SgdStep step;
};

double largest_difference(const Rows& a, const Rows& b) {
  double largest = 0;
  for (size_t row = 0; row < a.size(); ++row) {
    for (size_t k = 0; k < a[row].size(); ++k) {
      const double difference = std::abs(a[row][k] - b[row][k]);
      if (!(difference <= largest)) largest = std::isnan(difference) ? HUGE_VAL : difference;
    }
  }
  return largest;
}

class EachIsa : public testing::TestWithParam<Isa> {
 protected:
  static const Kernels& kernels() { return kernels_for(GetParam()); }
  static float run(const BlockProblem& problem, bool coded = true,
                   BatchSize batch = BatchSize::kWide) {
    return kernels().sgd(problem.form, problem.step.stride, batch)(problem.step,
                                                                   problem.block(coded));
  }
};

TEST_P(EachIsa, StepsMatchTheReference) {
  for (const SgdForm form : kForms) {
    for (const uint32_t rank : kRanks) {
      for (const bool coded : {true, false}) {
        SCOPED_TRACE(fmt::format("{} {}, rank {}", describe(form), name_of(form.link), rank));
        const BlockProblem problem(form, rank, false, 0.002F);
        double squared = 0;
        const Rows before = problem.rows();
        const Rows expected = problem.reference(squared);
        const BatchSize batch = coded ? BatchSize::kWide : BatchSize::kNarrow;
        EXPECT_NEAR(run(problem, coded, batch), squared, squared * 1e-5);
        // A fan shrinks its item four times at once, which differs in the second order of the step.
        EXPECT_LT(largest_difference(problem.rows(), expected),
                  0.005 * largest_difference(before, expected));
        for (const auto& row : problem.rows()) {
          ASSERT_TRUE(std::all_of(row.begin() + rank, row.end() - 1, std::logical_not()));
        }
      }
    }
  }
}

// Rows repeat all through this block, so it also shows that no step is lost.
TEST_P(EachIsa, SmallStepsFollowTheLossesFiniteDifferences) {
  for (const SgdForm form : kForms) {
    const BlockProblem problem(form, 5, true, 1e-4F);
    Rows at = problem.rows();
    run(problem);
    const Rows after = problem.rows();
    for (size_t row = 0; row < at.size(); ++row) {
      for (const size_t k : {0, 4, 16}) {
        constexpr double kNudge = 1e-5;
        const double start = at[row][k];
        at[row][k] = start + kNudge;
        const double above = problem.loss(at);
        at[row][k] = start - kNudge;
        const double slope = (above - problem.loss(at)) / (2 * kNudge);
        at[row][k] = start;
        const double lr = k == 16 ? problem.step.bias_lr : problem.step.lr;
        EXPECT_NEAR((start - after[row][k]) / lr, slope, 0.02 + 0.01 * std::abs(slope))
            << describe(form) << ' ' << name_of(form.link) << ", row " << row << ", column " << k;
      }
    }
  }
}

TEST_P(EachIsa, ALongBlockGivesEachRatingItsOwnRowsAndValue) {
  constexpr size_t kFans = 150;
  constexpr size_t kSingles = 603;
  Random random(5);
  for (const uint32_t levels : {1, 8, 9, 16, 17, 32, 33, 256}) {
    std::vector<uint16_t> users(kFans * kFanSize + kSingles + kReadAhead);
    std::vector<uint16_t> items(kFans + kSingles + kReadAhead);
    std::vector<float> values(levels);
    std::vector<uint8_t> codes(users.size());
    std::iota(users.rbegin(), users.rend(), 0);
    std::iota(items.begin(), items.end(), 0);
    std::iota(values.begin(), values.end(), 0.5F);
    std::ranges::generate(codes, [&] { return static_cast<uint8_t>(random.below(levels)); });
    const Block block{
        0,      0,   kFans, kSingles, users.data(), items.data(), codes.data(), values.data(),
        levels, true};

    // With a step of 1, a user of zeros becomes their one rating times its item.
    Buffer<float> user_vectors(users.size() * 16);
    Buffer<float> item_vectors(items.size() * 16);
    for (const uint16_t item : items)
      item_vectors[item * size_t{16}] = static_cast<float>(item + 1);
    const SgdStep step{
        .users = {user_vectors.data()}, .items = {item_vectors.data()}, .stride = 16, .lr = 1};
    kernels().sgd(kMf, 16, BatchSize::kWide)(step, block);
    for (size_t at = 0; at < block.size(); ++at) {
      ASSERT_EQ(user_vectors[block.user(at) * size_t{16}],
                block.value(at) * static_cast<float>(block.item(at) + 1))
          << levels << " levels, rating " << at;
    }
  }
}

TEST_P(EachIsa, AHugePriorShrinksARowToZeroAndNoFurther) {
  BlockProblem problem(kPmf, 8, false, 0.001F);
  std::ranges::fill(problem.users.penalties, 1e6F);
  run(problem);
  const std::vector<double> row = problem.users.row(problem.block(true).user(0));
  for (size_t k = 0; k < 8; ++k) EXPECT_LT(std::abs(row[k]), 0.01);
}

TEST_P(EachIsa, ProductsMatchTheReference) {
  Random random(3);
  const std::vector<uint32_t> left = {0, 5, 2, kUnknownRow, 5, 1, 3};
  const std::vector<uint32_t> right = {4, 4, 0, 1, 3, kUnknownRow, 5};
  for (const uint32_t rank : kRanks) {
    const RandomRows a(6, rank, random);
    const RandomRows b(6, rank, random);
    std::vector<float> dots(left.size(), -1);
    kernels().dot_pairs({a.vectors.data(), left.data()}, {b.vectors.data(), right.data()}, a.stride,
                        dots);
    for (size_t at = 0; at < dots.size(); ++at) {
      double expected = 0;
      for (uint32_t k = 0; k < rank && std::max(left[at], right[at]) != kUnknownRow; ++k) {
        expected +=
            double{a.vectors[left[at] * a.stride + k]} * b.vectors[right[at] * a.stride + k];
      }
      EXPECT_NEAR(dots[at], expected, 1e-5) << "rank " << rank;
    }
  }
}

TEST_P(EachIsa, NormalDrawsHaveNormalMoments) {
  std::vector<float> draws(200'001);
  kernels().fill_normal(11, 2, draws);
  const auto moment = [&](int power) {
    double sum = 0;
    for (const float draw : draws) sum += std::pow(draw / 2, power);
    return sum / static_cast<double>(draws.size());
  };
  EXPECT_NEAR(moment(1), 0, 0.01);
  EXPECT_NEAR(moment(2), 1, 0.015);
  EXPECT_NEAR(moment(4), 3, 0.1);

  std::vector<float> scalar(50);
  kernels_for(Isa::kScalar).fill_normal(11, 2, scalar);
  draws.resize(scalar.size());
  EXPECT_THAT(draws, testing::Pointwise(testing::FloatNear(1e-4F), scalar));
}

TEST_P(EachIsa, MaxMagnitudeSeesEveryPosition) {
  for (size_t at = 0; at < 37; ++at) {
    std::vector<float> values(37, 1);
    values[at] = -9;
    EXPECT_EQ(kernels().max_magnitude(values), 9);
    for (const float bad : {std::numeric_limits<float>::infinity(), std::nanf("")}) {
      values[at] = bad;
      EXPECT_TRUE(std::isnan(kernels().max_magnitude(values)));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Kernels, EachIsa, testing::ValuesIn(available_isas()),
                         [](const auto& test) { return std::string(name_of(test.param)); });

TEST(IsaChoice, AMissingSetIsAnErrorAndNotACrash) {
  const bool arm = kernels_for(Isa::kAuto).isa == Isa::kNeon;
  EXPECT_THROW(kernels_for(arm ? Isa::kAvx2 : Isa::kNeon), UsageError);
  EXPECT_EQ(available_kernels().back().isa, Isa::kScalar);
}

TEST(FactorBytes, DoNotOverflow32Bits) { EXPECT_EQ(factor_bytes(40'000'000, 64), 10'240'000'000); }

}  // namespace
}  // namespace tilemf
