// A learning rate that the library chose never ends a run.

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "core/random.h"
#include "tests/library/support.h"

namespace tilemf::test {
namespace {

enum class Shape { kHotItem, kHotUser, kPowerLaws, kDense, kTiny };

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return std::data(choices)[random.below(static_cast<uint32_t>(choices.size()))];
}

std::pair<uint32_t, uint32_t> draw_pair(Shape shape, uint32_t n, Random& random) {
  const auto skewed = [&] { return static_cast<uint32_t>(std::pow(3000, random.uniform())); };
  const bool is_hot = n % 3 > 0;
  switch (shape) {
    case Shape::kHotItem: return is_hot ? std::pair(100 + n, 0U) : std::pair(n % 97, n % 89);
    case Shape::kHotUser: return is_hot ? std::pair(0U, 100 + n) : std::pair(n % 97, n % 89);
    case Shape::kPowerLaws: return {skewed(), skewed()};
    case Shape::kDense: return {n / 70, n % 70};
    case Shape::kTiny: return {random.below(3), random.below(3)};
  }
  return {};
}

Dataset draw_ratings(Shape shape, Random& random) {
  const uint32_t count = 1 + random.below(shape == Shape::kTiny ? 8 : 6000);
  const double scale = one_of(random, {1e-6, 0.01, 1.0, 1.0, 20.0, 1e6});
  const double shift = one_of(random, {0.0, 0.0, -3.0, 1000.0});
  const uint32_t kind = random.below(4);
  Columns columns;
  for (uint32_t n = 0; n < count; ++n) {
    const auto [user, item] = draw_pair(shape, n, random);
    // Noise, a pattern, rare ones among zeros, and counts with a heavy tail.
    const double values[] = {1.0 + random.below(5), 1.0 + (user % 7) * (item % 4) % 5,
                             random.below(30) == 0 ? 1.0 : 0.0,
                             std::floor(1 / (random.uniform() + 1e-4))};
    columns.add(std::to_string(user), std::to_string(item),
                static_cast<float>(scale * (values[kind] + shift)));
  }
  return columns.dataset();
}

ModelOptions draw_options(Random& random) {
  ModelOptions options{
      .model = one_of(random, {ModelKind::kBiased, ModelKind::kMf, ModelKind::kPmf}),
      .rank = one_of(random, {1U, 2U, 7U, 16U, 64U, 200U}),
      .epochs = one_of(random, {1U, 2U, 3U, 5U, 10U, 15U, 30U, 60U}),
      .seed = random.bits()};
  if (options.model == ModelKind::kPmf && random.below(3) == 0) options.link = Link::kLogistic;
  // These are what the rules foresee least.
  if (random.below(3) == 0) options.reg = 0;
  if (random.below(4) == 0) options.lr_decay = Decay::kNone;
  return options;
}

bool started_again(const FitResult& result) {
  return std::ranges::any_of(result.warnings, [](const Message& warning) {
    return warning.marked().find("diverged") != std::string::npos;
  });
}

// The run ends with a sane error, and if it started again, its reported settings repeat it.
bool expect_sound(const Dataset& data, const ModelOptions& options, const FitOptions& run,
                  double worst_error) {
  const Context context{.threads = 1};
  const FitResult result = fit(data, options, run, context);
  EXPECT_LE(result.report.outcome.scores.train.front().value, worst_error);
  if (!started_again(result)) return false;
  const FitResult again = fit(data, result.report.settings, run, context);
  EXPECT_FALSE(started_again(again));
  EXPECT_TRUE(numbers_of(again.model) == numbers_of(result.model));
  return true;
}

// Of predictions within twice the ratings' own reach from 0.
double worst_error_on(const Dataset& data) {
  const RatingStats stats = data.summary().stats;
  return stats.min == stats.max ? 1 + 2 * std::abs(stats.max)
                                : 2.0 * std::max(stats.max, -stats.min);
}

constexpr Shape kShapes[] = {Shape::kHotItem, Shape::kHotUser, Shape::kPowerLaws, Shape::kDense,
                             Shape::kTiny};

TEST(DefaultRates, NeverEndARunAndSeldomNeedASecondTry) {
  constexpr uint32_t kCases = 400;
  uint32_t restarts = 0;
  for (uint32_t seed = 0; seed < kCases; ++seed) {
    Random random(seed);
    const Dataset data = draw_ratings(kShapes[seed % std::size(kShapes)], random);
    const ModelOptions options = draw_options(random);
    SCOPED_TRACE(testing::Message() << "case " << seed);
    EXPECT_NO_THROW(restarts += expect_sound(data, options, {}, worst_error_on(data)));
  }
  EXPECT_GT(restarts, 0);
  EXPECT_LT(restarts, kCases / 20);
}

// The rules see the new ratings alone, and the old rows may be far too long for their rate.
TEST(DefaultRates, NeverEndAWarmStartFromRatingsOfAnyOtherScale) {
  uint32_t restarts = 0;
  for (uint32_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const Dataset old = draw_ratings(kShapes[seed % std::size(kShapes)], random);
    const Dataset data = draw_ratings(kShapes[random.below(std::size(kShapes))], random);
    const ModelOptions options = draw_options(random);
    SCOPED_TRACE(testing::Message() << "case " << seed);
    const FitOptions run{.warm_start = fit(old, options, {}, {.threads = 1}).model};
    EXPECT_NO_THROW(restarts +=
                    expect_sound(data, options, run, worst_error_on(old) + worst_error_on(data)));
  }
  EXPECT_GT(restarts, 0);
}

}  // namespace
}  // namespace tilemf::test
