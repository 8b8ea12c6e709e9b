// What every model must do. A new kind of model joins this suite by existing.

#include <map>
#include <set>

#include <gmock/gmock.h>

#include "apps/library/program/support.h"
#include "core/families/family.h"
#include "tests/library/support.h"
#include "tests/support/files.h"

namespace tilemf::test {
namespace {

std::vector<ModelOptions> model_variants() {
  std::vector<ModelOptions> variants;
  for (size_t kind = 0; kind < names_of(ModelKind{}).size(); ++kind) {
    const ModelOptions plain{.model = static_cast<ModelKind>(kind), .rank = 5};
    const size_t links = family_of(*plain.model).takes("link") ? names_of(Link{}).size() : 1;
    for (size_t link = 0; link < links; ++link) {
      variants.push_back(plain);
      if (link > 0) variants.back().link = static_cast<Link>(link);
    }
  }
  for (const Loss loss : {Loss::kAbsolute, Loss::kCrossEntropy, Loss::kPoisson}) {
    variants.push_back({.model = ModelKind::kBiased, .loss = loss, .rank = 5});
  }
  variants.push_back({.model = ModelKind::kMf, .non_negative = true, .rank = 5});
  return variants;
}

class EveryModel : public FolderTest, public testing::WithParamInterface<ModelOptions> {
 protected:
  static ModelOptions with_epochs(uint32_t epochs) {
    ModelOptions options = GetParam();
    options.epochs = epochs;
    return options;
  }

  // Large enough to keep two threads busy.
  static const Dataset& large() {
    static std::map<bool, Dataset> sets;
    if (!sets.contains(takes_shares()))
      sets.emplace(takes_shares(), dataset_of(two_tastes(1200, 600)));
    return sets.at(takes_shares());
  }

  static bool takes_shares() { return GetParam().loss == Loss::kCrossEntropy; }

  // Stars, on a scale that the model takes.
  static Dataset dataset_of(Columns columns) {
    for (float& value : columns.values) value = takes_shares() ? (value - 1) / 4 : value;
    return columns.dataset();
  }

  Model trained() const { return fit(data_, GetParam()).model; }

  std::string bytes_of(const Model& model) const {
    model.save(path("model"));
    return read_file(path("model"));
  }

  Columns columns_ = two_tastes(200, 120);
  Dataset data_ = dataset_of(columns_);
};

TEST_P(EveryModel, ListsWhatAUserLikesAndHasNotRated) {
  const Model model = trained();
  const std::vector<std::string_view> users{"u0", "u1", "u199"};
  const Lists lists = model.recommend(users, {.top = 8});
  for (size_t at = 0; at < users.size(); ++at) {
    std::set<std::string_view> rated;
    for (size_t row = 0; row < columns_.users.size(); ++row) {
      if (columns_.users[row] == users[at]) rated.insert(columns_.items[row]);
    }
    ASSERT_EQ(lists.rankings[at].size(), 8);
    for (const ScoredItem& entry : lists.rankings[at]) {
      const std::string_view item = model.item_ids()[entry.item];
      EXPECT_EQ(number_of(item) % 2, number_of(users[at]) % 2) << users[at] << ' ' << item;
      EXPECT_FALSE(rated.contains(item)) << users[at] << ' ' << item;
    }
  }
}

TEST_P(EveryModel, FoldsInANewUserByTheirTaste) {
  const Model model = trained();
  Columns guest;
  for (int item = 0; item < 20; ++item)
    guest.add("guest", 'i' + std::to_string(item), item % 2 == 1 ? 5 : 1);
  const std::vector<float> before = numbers_of(model);
  const Lists lists = model.fold_in(dataset_of(guest)).recommend({{"guest"}});
  ASSERT_EQ(lists.rankings[0].size(), 10);
  for (const ScoredItem& entry : lists.rankings[0]) {
    const uint32_t item = number_of(model.item_ids()[entry.item]);
    EXPECT_TRUE(item % 2 == 1 && item >= 20) << item;
  }
  EXPECT_EQ(numbers_of(model), before);
}

TEST_P(EveryModel, FindsSimilarItems) {
  const Model model = trained();
  const Lists lists = model.similar({{"i6"}});
  ASSERT_EQ(lists.rankings[0].size(), 10);
  for (const ScoredItem& entry : lists.rankings[0]) {
    EXPECT_EQ(number_of(model.item_ids()[entry.item]) % 2, 0);
  }
}

TEST_P(EveryModel, ServesTheSameAfterSavingAndLoading) {
  const Model model = trained();
  const std::string bytes = bytes_of(model);
  const Model loaded = Model::load(write("copy", bytes));
  EXPECT_EQ(loaded.settings(), model.settings());
  EXPECT_EQ(loaded.history(), model.history());
  const auto users = views_of(columns_.users);
  const auto items = views_of(columns_.items);
  EXPECT_EQ(loaded.predict(users, items).values, model.predict(users, items).values);
  EXPECT_TRUE(bytes_of(loaded) == bytes);
}

TEST_P(EveryModel, IsTheSameOnAnyNumberOfThreads) {
  const FitResult alone = fit(large(), with_epochs(4), {}, {.threads = 1});
  with_thread_limit(3, [&] {
    const FitResult shared = fit(large(), with_epochs(4), {}, {.threads = 3});
    ASSERT_GE(shared.report.busy_threads, 2);
    EXPECT_TRUE(bytes_of(shared.model) == bytes_of(alone.model));
  });
}

TEST_P(EveryModel, ResumesExactlyOnOtherThreads) {
  for (const std::optional<uint32_t> patience : {std::optional<uint32_t>(), {6}}) {
    FitOptions run{.holdout = 0.1, .patience = patience};
    const std::string expected = bytes_of(fit(large(), with_epochs(12), run).model);

    run.checkpoint = path("checkpoint");
    EpochObserver observer([](const EpochReport& report) { return report.epoch < 5; });
    with_thread_limit(3, [&] {
      const RunReport first =
          fit(large(), with_epochs(12), run, {.threads = 3, .observer = &observer}).report;
      ASSERT_GE(first.busy_threads, 2);
      ASSERT_TRUE(first.stopped);
    });
    ASSERT_EQ(inspect_checkpoint(run.checkpoint).history.size(), 5);
    const Model resumed =
        fit(large(), {}, {.holdout = 0.1, .resume = run.checkpoint}, {.threads = 1}).model;
    EXPECT_TRUE(bytes_of(resumed) == expected) << "patience " << patience.value_or(0);
  }
}

TEST_P(EveryModel, KeepsOldUsersThroughAWarmStart) {
  Columns update;
  const Columns later = two_tastes(220, 120, 2);
  for (size_t row = 0; row < later.users.size(); ++row) {
    if (number_of(later.users[row]) >= 200)
      update.add(later.users[row], later.items[row], later.values[row]);
  }
  const Model model = fit(dataset_of(update), {}, {.warm_start = trained()}).model;
  EXPECT_EQ(model.settings().model, GetParam().model);
  EXPECT_EQ(model.user_ids().size(), 220);
  const std::vector<std::string_view> users{"u0", "u211"};
  const Lists lists = model.recommend(users, {.top = 5});
  for (size_t at = 0; at < users.size(); ++at) {
    ASSERT_EQ(lists.rankings[at].size(), 5) << users[at];
    for (const ScoredItem& entry : lists.rankings[at]) {
      EXPECT_EQ(number_of(model.item_ids()[entry.item]) % 2, number_of(users[at]) % 2) << users[at];
    }
  }
}

TEST_P(EveryModel, CrossValidatesAndTunes) {
  const CrossValidation folds = cross_validate(data_, GetParam(), {.folds = 2});
  ASSERT_EQ(folds.folds.size(), 2);
  // Lists have the most popular items to beat, and ratings the biases and the mean.
  ASSERT_EQ(folds.report.outcome.baselines.size(), trained().ranks() ? 1 : 2);
  for (const Baseline& baseline : folds.report.outcome.baselines) {
    EXPECT_LT(folds.report.outcome.scores.valid.front().loss(), baseline.score.loss())
        << baseline.name;
  }
  ModelOptions open = with_epochs(10);
  open.rank.reset();
  const Tuning tuning = tune(data_, open, {.trials = 2, .refit = true});
  ASSERT_EQ(tuning.trials.size(), 2);
  EXPECT_EQ(tuning.model.value().settings(), tuning.best.settings);
}

TEST_P(EveryModel, IsRefusedWhereItCannotFitInMemory) {
  const Error error = error_of([&] { fit(data_, GetParam(), {}, {.memory = 10'000}); });
  EXPECT_EQ(error.code(), ErrorCode::kOutOfMemory);
  EXPECT_EQ(error.message().option(), "rank");
}

TEST_P(EveryModel, TrainsOnOneRating) {
  Columns one;
  one.add("a", "x", 3);
  const Model model = fit(dataset_of(one), GetParam()).model;
  EXPECT_TRUE(std::isfinite(model.predict({{"a"}}, {{"x"}}).values[0]));
  EXPECT_THAT(model.recommend({{"a"}}).rankings[0], testing::IsEmpty());
}

TEST_P(EveryModel, NamesOnlyOptionsThatExist) {
  const Family& family = family_of(*GetParam().model);
  const ModelOptions options;
  std::vector<std::string_view> known;
  for_each_option(
      [&](const OptionInfo& info, const auto& /*value*/) { known.push_back(info.name); }, options);
  EXPECT_THAT(family.options().taken, testing::IsSubsetOf(known));
  EXPECT_THAT(family.options().fixed, testing::IsSubsetOf(known));
}

INSTANTIATE_TEST_SUITE_P(Families, EveryModel, testing::ValuesIn(model_variants()),
                         [](const auto& test) {
                           const ModelOptions& options = test.param;
                           return fmt::format("{}_{}", name_of(*options.model), test.index);
                         });

}  // namespace
}  // namespace tilemf::test
