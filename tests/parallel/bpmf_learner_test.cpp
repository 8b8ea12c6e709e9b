#include "parallel/learners/bpmf/bpmf_learner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include <gtest/gtest.h>

#include "core/families/bpmf/user_prior.h"
#include "core/families/bpmf/variates.h"
#include "core/limits.h"
#include "parallel/evaluate/evaluate.h"
#include "parallel/runtime/threads.h"
#include "tests/support/ratings.h"

namespace tilemf {
namespace {

// Ratings drawn from the model at rank 2: offset + scale (b_u + b_i + p.q + noise).
Store drawn_from_model(double noise, double offset = 0, double scale = 1) {
  constexpr uint32_t kUsers = 400;
  constexpr uint32_t kItems = 300;
  Random random(5);
  std::vector<std::array<double, 3>> rows(kUsers + kItems);
  for (auto& row : rows) std::ranges::generate(row, [&] { return bpmf::draw_normal(random); });
  std::vector<Event> ratings;
  for (uint32_t user = 0; user < kUsers; ++user) {
    for (uint32_t item = 0; item < kItems; ++item) {
      if (random.below(3) > 0) continue;
      const auto& p = rows[user];
      const auto& q = rows[kUsers + item];
      const double value =
          p[0] * q[0] + p[1] * q[1] + p[2] + q[2] + noise * bpmf::draw_normal(random);
      ratings.push_back({user, item, static_cast<float>(offset + scale * value)});
    }
  }
  return test::store_of(ratings);
}

struct SamplerRun {
  SamplerRun(const Ratings& ratings, uint32_t rank, uint32_t sweeps)
      : learner({settings(ratings, rank, sweeps), ratings, available_kernels().front()}) {}

  static Settings settings(const Ratings& ratings, uint32_t rank, uint32_t sweeps) {
    ModelOptions options;
    options.model = ModelKind::kBpmf;
    options.rank = rank;
    options.epochs = sweeps;
    return choose_settings(options, ratings);
  }

  // Returns the last training RMSE.
  double run(uint32_t first = 0, uint32_t end = kMaxEpochs) {
    std::vector<Score> scores;
    for (uint32_t sweep = first; sweep < std::min(end, model.settings.epochs); ++sweep) {
      scores = learner.run_epoch(sweep);
    }
    if (end >= model.settings.epochs) learner.refine(model, scores);
    return scores.front().value;
  }

  std::vector<float> numbers() const {
    std::vector<float> all;
    const bpmf::UserPrior<const float> prior(model);
    for (const std::span<const float> part : std::initializer_list<std::span<const float>>{
             model.users.vectors, model.users.biases, model.items.vectors, model.items.biases,
             prior.penalties, prior.means, prior.influences}) {
      all.insert(all.end(), part.begin(), part.end());
    }
    return all;
  }

  BpmfLearner learner;
  Factorization& model = learner.publish();
};

TEST(BpmfLearner, RecoversTheNoiseOnAnyScale) {
  struct Case {
    double noise, offset, scale;
  };
  for (const auto [noise, offset, scale] :
       {Case{0.3, 0, 1}, {1, 0, 1}, {0.5, 50, 10}, {0.5, -1e13, 1e12}, {0.5, 0, 1e-20}}) {
    const Store ratings = drawn_from_model(noise, offset, scale);
    SamplerRun run(ratings, 4, 150);
    const double rmse = run.run();
    EXPECT_NEAR(run.learner.noise_deviation() / (noise * scale), 1, 0.05) << noise << " " << scale;
    EXPECT_NEAR(rmse / (noise * scale), 0.97, 0.03) << noise << " " << scale;
  }
}

TEST(BpmfLearner, ReportsTheErrorOfTheModel) {
  const Store ratings = drawn_from_model(0.5);
  const TestSet all(ratings, *ratings.users.ids, *ratings.items.ids);
  SamplerRun run(ratings, 4, 6);
  const auto error = [&] { return all.evaluate(run.model, available_kernels().front()).rmse(); };
  const double sampled = run.run(0, 5);
  EXPECT_NEAR(sampled, error(), 0.02 * error());
  const double last = run.run(5);
  EXPECT_NEAR(last, error(), 1e-9);
}

TEST(BpmfLearner, GivesOneModelOnAnyThreads) {
  const Store ratings = drawn_from_model(0.5);
  std::vector<std::vector<float>> models;
  for (const uint32_t threads : {1, 2, 7}) {
    with_thread_limit(threads, [&] {
      SamplerRun run(ratings, 33, 12);
      run.run();
      models.push_back(run.numbers());
    });
    EXPECT_TRUE(models.back() == models.front()) << threads;
  }
}

TEST(BpmfLearner, ContinuesExactlyFromItsState) {
  const Store ratings = drawn_from_model(0.5);
  SamplerRun whole(ratings, 17, 13);
  whole.run(0, 7);
  SamplerRun resumed(ratings, 17, 13);
  const auto saved = whole.learner.state();
  const auto restored = resumed.learner.state();
  for (size_t n = 0; n < saved.size(); ++n)
    std::ranges::copy(saved[n].bytes, restored[n].bytes.begin());
  EXPECT_EQ(whole.run(7), resumed.run(7));
  EXPECT_TRUE(whole.numbers() == resumed.numbers());
}

TEST(BpmfLearner, StartsFromTheModel) {
  const Store ratings = drawn_from_model(0.3, 50, 10);
  SamplerRun trained(ratings, 4, 50);
  trained.run();
  SamplerRun warm(ratings, 4, 1);
  warm.model.users = trained.model.users;
  warm.model.items = trained.model.items;
  EXPECT_LT(warm.run(), SamplerRun(ratings, 4, 1).run() / 2);
}

TEST(BpmfLearner, ForgetsAStartOnAnotherScale) {
  const Store large = drawn_from_model(0.5, 0, 1e12);
  SamplerRun trained(large, 4, 5);
  trained.run();
  const Store small = drawn_from_model(0.5, 0, 1e-12);
  SamplerRun warm(small, 4, 100);
  warm.model.users = trained.model.users;
  warm.model.items = trained.model.items;
  warm.learner.run_epoch(0);
  EXPECT_LT(warm.run(1), 0.55e-12);
}

TEST(BpmfLearner, StaysSoundOnDegenerateRatings) {
  const std::vector<std::vector<Event>> cases = {
      {{0, 0, 3}},
      {{0, 0, 4}, {0, 1, 4}, {1, 0, 4}},
      {{0, 0, -10}, {0, 1, 0.5F}, {1, 0, 10}},
      {{0, 0, 1}, {1, 1, 2}, {2, 2, 5}},
      {{0, 0, 0}, {0, 1, 1e-44F}, {0, 2, 0}},
      {{0, 0, -kMaxRatingMagnitude}, {1, 0, kMaxRatingMagnitude}, {2, 0, 1}}};
  for (const std::vector<Event>& few : cases) {
    const Store ratings = test::store_of(few);
    for (const uint32_t rank : {1, 40}) {
      SCOPED_TRACE(testing::Message() << few.back().value << ", rank " << rank);
      SamplerRun run(ratings, rank, 100);
      // No worse than the mean, as near as a float holds it.
      const double rounding = static_cast<float>(ratings.stats.mean) - ratings.stats.mean;
      EXPECT_LE(run.run(), std::hypot(ratings.stats.deviation, rounding) * (1 + 1e-9));
      EXPECT_TRUE(std::ranges::all_of(run.numbers(), [](float v) { return std::isfinite(v); }));
      EXPECT_GT(std::ranges::min(bpmf::UserPrior<float>(run.model).penalties), 0);
    }
  }
}

// Half of the users like the even items and mostly rate those; the others, the odd ones.
TEST(BpmfLearner, LearnsTasteFromWhoRatedWhat) {
  Random random(6);
  std::vector<Event> given;
  for (uint32_t user = 0; user < 300; ++user) {
    for (uint32_t item = 0; item < 60; ++item) {
      const bool liked = (user + item) % 2 == 0;
      if (random.uniform() > (liked ? 0.6 : 0.1)) continue;
      given.push_back({user, item, static_cast<float>((liked ? 70 : 20) + random.below(20))});
    }
  }
  const Store ratings = test::store_of(given);
  SamplerRun run(ratings, 4, 100);
  run.run();

  const Factorization& model = run.model;
  std::array<std::vector<uint32_t>, 2> by_parity;
  for (uint32_t item = 0; item < model.items.rows(); ++item) {
    by_parity[std::stoi(std::string(model.items.ids[item])) % 2].push_back(item);
  }
  // A typical user of the first half, whose ratings are not known.
  std::vector<uint32_t> rated(by_parity[0].begin(), by_parity[0].begin() + 18);
  rated.insert(rated.end(), by_parity[1].begin(), by_parity[1].begin() + 3);
  std::vector<ItemRating> unknown_values(rated.size());
  for (size_t at = 0; at < rated.size(); ++at) unknown_values[at].item = rated[at];
  const std::vector<float> user = bpmf::UserPrior<const float>(model).centre(unknown_values);
  const auto score = [&](uint32_t item) {
    return std::inner_product(user.begin(), user.end() - 1, model.items.row(item),
                              model.scoring.offset + user.back() + model.items.biases[item]);
  };
  EXPECT_NEAR(score(by_parity[0].back()), 80, 8);
  EXPECT_NEAR(score(by_parity[1].back()), 30, 8);
}

}  // namespace
}  // namespace tilemf
