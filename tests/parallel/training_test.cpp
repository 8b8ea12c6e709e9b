#include "parallel/train/training.h"

#include <gtest/gtest.h>

#include "core/ratings/split.h"
#include "io/model/checkpoint_file.h"
#include "io/model/model_file.h"
#include "io/store/split_store.h"
#include "io/store/write_ratings.h"
#include "parallel/evaluate/baselines.h"
#include "parallel/learners/sgd/sgd_learner.h"
#include "parallel/runtime/threads.h"
#include "tests/support/files.h"
#include "tests/support/ratings.h"

namespace tilemf::test {
namespace {

template <class Value>
Store lattice(const Value& value) {
  std::vector<Rating> ratings;
  for (uint32_t user = 0; user < 200; ++user) {
    for (uint32_t item = 0; item < 200; ++item) {
      if ((7 * user + 3 * item) % 5 < 2) {
        ratings.push_back({user, item, static_cast<float>(value(user, item))});
      }
    }
  }
  return store_of(ratings);
}

Store patterned_lattice() {
  return lattice([](uint32_t user, uint32_t item) { return 1 + (user % 7) * (item % 4) % 5; });
}

using Resuming = FolderTest;

TEST_F(Resuming, AtEpochFiveOfTenOnOtherThreadsGivesTheSameFile) {
  const Store all = synthesize_store(custom_shape(3000, 1000, 230'000), 1);
  const SplitStore data = split_store(all, random_share(all, 0.1, 1));
  ASSERT_GE(useful_threads(data.train, 3), 2);
  const TestSet valid(data.test, *data.train.users.ids, *data.train.items.ids);
  const Kernels& kernels = kernels_for(Isa::kAuto);
  const auto finish = [&](Training& training) {
    while (!training.done()) training.step();
    save_model(training.model(), data.train, path("model"));
    return read_file(path("model"));
  };
  for (const ModelKind kind :
       {ModelKind::kMf, ModelKind::kBiased, ModelKind::kPmf, ModelKind::kBpmf}) {
    for (const uint32_t patience : {0, 6}) {
      ModelOptions options;
      options.model = kind;
      options.rank = 9;
      options.epochs = 10;
      const Settings settings = choose_settings(options, all);
      std::string expected;
      with_threads(3, [&] {
        Training whole(settings, data.train, kernels, &valid, {patience});
        for (int epoch = 0; epoch < 5; ++epoch) whole.step();
        save_checkpoint({settings, patience, "", {1, 1, 0}, whole.history(), whole.epoch_seconds()},
                        whole.state(), path("checkpoint"));
        expected = finish(whole);
      });

      with_threads(1, [&] {
        const CheckpointFile file(path("checkpoint"));
        Training resumed(settings, data.train, kernels, &valid, {patience});
        file.read_state(resumed.state());
        resumed.restore(file.run().history, file.run().epoch_seconds);
        EXPECT_TRUE(finish(resumed) == expected) << name_of(kind) << ", patience " << patience;
      });
    }
  }
}

TEST(Folds, HoldEachRatingOnceInEqualParts) {
  const Store ratings = patterned_lattice();
  std::vector<HeldOut> folds;
  for (uint32_t fold = 0; fold < 3; ++fold) folds.push_back(random_fold(ratings, fold, 3, 7));
  std::vector<int> sizes(3);
  int misplaced = 0;
  ratings.for_each([&](const Rating& rating) {
    int places = 0;
    for (size_t fold = 0; fold < 3; ++fold) {
      places += int{folds[fold](rating)};
      sizes[fold] += int{folds[fold](rating)};
    }
    misplaced += int{places != 1};
  });
  EXPECT_EQ(misplaced, 0);
  EXPECT_EQ(sizes, (std::vector{5334, 5333, 5333}));
}

TEST(Baselines, BiasesExplainASumOfAUsersAndAnItemsTerm) {
  const Store ratings = lattice([](uint32_t user, uint32_t item) { return user % 3 + item % 4; });
  const TestSet itself(ratings, *ratings.users.ids, *ratings.items.ids);
  const Baselines baselines = score_baselines(ratings, itself, kernels_for(Isa::kAuto));
  EXPECT_NEAR(baselines.mean_rmse, ratings.stats.deviation, 1e-4);
  // Each row has 80 ratings, so shrinking leaves 5 / 85 of its term.
  EXPECT_NEAR(baselines.biases_rmse, ratings.stats.deviation * 5 / 85, 2e-3);
}

}  // namespace
}  // namespace tilemf::test
