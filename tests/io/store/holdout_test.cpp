#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "core/error.h"
#include "core/random.h"
#include "io/model/checkpoint_file.h"
#include "io/store/build_store.h"
#include "io/store/load_ratings.h"
#include "io/store/record_format.h"
#include "tests/support/files.h"

namespace tilemf::test {
namespace {

using Holdout = FolderTest;

struct TableShape {
  uint32_t lines = 0;
  uint32_t users = 0;
  uint32_t items = 0;
  uint32_t levels = 0;
  uint32_t times = 0;  // how many differ; 0 for none
  bool by_user = false;
};

// Pairs are drawn independently, so some repeat. Low items are the popular ones.
std::string table_of(const TableShape& shape, uint64_t seed) {
  Random random(seed);
  std::string text = shape.times > 0 ? "user,item,rating,time\n" : "user,item,rating\n";
  for (uint32_t line = 0; line < shape.lines; ++line) {
    const uint32_t user =
        shape.by_user ? line / (shape.lines / shape.users + 1) : random.below(shape.users);
    const uint32_t item = random.below(1 + random.below(shape.items));
    text += fmt::format("{},the item {},{}", user, item,
                        static_cast<float>(random.below(shape.levels)) / 2 - 1);
    if (shape.times > 0)
      text += fmt::format(",{}", int64_t{random.below(shape.times)} * 1000 - 2000);
    text += '\n';
  }
  return text;
}

// All that training sees of a store.
std::string summary_of(const Store& store) {
  const RatingStats& stats = store.stats;
  std::string summary =
      fmt::format("{} {} {} {} {} {} {}", fingerprint(store), stats.ratings, stats.duplicates,
                  stats.mean, stats.deviation, stats.min, stats.max);
  for (const Axis& axis : {store.users, store.items}) {
    for (const uint32_t count : axis.counts) summary += fmt::format(" {}", count);
  }
  return summary;
}

// Each side as a store of its own, by the plain route.
Store side_of(const Store& whole, const HeldOut& held_out, bool side) {
  std::vector<Rating> ratings;
  whole.for_each([&](const Rating& rating) {
    if (held_out(rating) == side) ratings.push_back(rating);
  });
  RatingLog log;
  log.append(0, ratings, whole.has_times());
  return build_store(std::move(log), *whole.users.ids, *whole.items.ids);
}

template <class T>
T any_of(const std::vector<T>& choices) {
  return *rc::gen::elementOf(choices);
}

RC_GTEST_FIXTURE_PROP(Holdout, GivesTheStoresOfSplittingTheWholeStore, ()) {
  const TableShape shape{
      any_of<uint32_t>({3, 40, 700, 5000}), any_of<uint32_t>({1, 5, 300, 100'000}),
      any_of<uint32_t>({2, 60, 100'000}),   any_of<uint32_t>({1, 10, 270}),
      any_of<uint32_t>({0, 1, 4, 1 << 30}), any_of<int>({0, 1}) == 1};
  const uint64_t seed = *rc::gen::arbitrary<uint64_t>();
  const double fraction = any_of<double>({1e-6, 0.1, 0.5, 0.999});
  const std::string file = write("a.csv", table_of(shape, seed));
  const Store whole = load_ratings(file, {}).store;
  RC_PRE(whole.size() > 1);
  save_store(whole, path("a.store"));
  const HeldOut held_out = random_share(whole, fraction, seed);
  const SplitStore split = split_store(whole, held_out);
  RC_ASSERT(summary_of(split.train) == summary_of(side_of(whole, held_out, false)));
  RC_ASSERT(summary_of(split.test) == summary_of(side_of(whole, held_out, true)));

  TextOptions options;
  options.chunk_bytes = any_of<size_t>({300, 100'000});
  const Workspace workspace{any_of<uint64_t>({1 << 12, UINT64_MAX}), path("")};
  for (const std::string& source : {file, path("a.store")}) {
    const LoadedHoldout loaded = load_with_holdout(source, options, fraction, seed, workspace);
    RC_ASSERT(summary_of(loaded.split.train) == summary_of(split.train));
    RC_ASSERT(summary_of(loaded.split.test) == summary_of(split.test));
    RC_ASSERT(!loaded.split.train.has_times());
    RC_ASSERT(loaded.summary.users == whole.users.rows());
    RC_ASSERT(loaded.summary.items == whole.items.rows());
    RC_ASSERT(loaded.summary.stats.ratings == whole.size());
    RC_ASSERT(loaded.summary.stats.duplicates == whole.stats.duplicates);
    RC_ASSERT(loaded.summary.stats.min == whole.stats.min);
    RC_ASSERT(loaded.summary.stats.max == whole.stats.max);
    RC_ASSERT(std::abs(loaded.summary.stats.mean - whole.stats.mean) < 1e-9);
    RC_ASSERT(std::abs(loaded.summary.stats.deviation - whole.stats.deviation) < 1e-9);
  }
}

// Checkpoints name their data by these fingerprints, which are those of release 1.
TEST_F(Holdout, KeepsTheFingerprintsOfReleasedCheckpoints) {
  struct Released {
    TableShape shape;
    uint64_t train;
    uint64_t test;
  };
  for (const auto& [shape, train, test] : {
           Released{{150'000, 900, 400, 10, 3, false}, 0xe694a418c83b2517, 0x9cea550c143cc5c1},
           Released{
               {120'000, 2000, 200'000, 1000, 0, true}, 0xcc8a25c416ddbdeb, 0x957e9766fa701749},
           Released{{90'000, 70'000, 30, 5, 1 << 30, false}, 0x45c80e7610fb8cd, 0xf63ed459459eb9b},
       }) {
    const std::string file = write("a.csv", table_of(shape, 1));
    for (const uint64_t memory : {uint64_t{1} << 20, uint64_t{20} << 20, UINT64_MAX}) {
      const SplitStore split = load_with_holdout(file, {}, 0.1, 7, {memory, path("")}).split;
      EXPECT_EQ(fingerprint(split.train), train) << shape.lines << ' ' << memory;
      EXPECT_EQ(fingerprint(split.test), test) << shape.lines << ' ' << memory;
    }
  }
}

TEST_F(Holdout, NeedsTwoDistinctPairs) {
  EXPECT_THAT([&] { load_with_holdout(write("a.csv", "a,x,5\na,x,3\n"), {}, 0.5, 1); },
              testing::ThrowsMessage<DataError>(testing::HasSubstr("one rating cannot be split")));
}

TEST(RandomShare, IsExactEvenWhenItsFirstPassMisses) {
  std::vector<Rating> ratings(200);
  for (uint32_t at = 0; at < ratings.size(); ++at) ratings[at] = {at / 10, at % 10};
  constexpr int kSeeds = 3000;
  int passes = 0;
  const RatingPass pass = [&](const RatingVisitor& visit) {
    ++passes;
    visit(ratings);
  };
  for (int seed = 0; seed < kSeeds; ++seed) {
    ASSERT_EQ(std::ranges::count_if(ratings, random_share(ratings.size(), pass, 0.5, seed)), 100);
  }
  EXPECT_GT(passes, kSeeds);
  EXPECT_LT(passes, kSeeds + kSeeds / 100);
}

RC_GTEST_PROP(Records, GiveBackEveryBit, ()) {
  std::vector<Rating> ratings(5);
  RatingRange range;
  for (Rating& rating : ratings) {
    rating = {any_of<uint32_t>({0, 255, 256}), any_of<uint32_t>({0, 499'999'999}),
              any_of<float>({0.0F, -0.0F, 0.5F, 5, 0.1F, -1e15F}),
              any_of<int64_t>({INT64_MIN, -1, 0, 1'700'000'000, INT64_MAX})};
    range.add(rating);
  }
  const RecordFormat format(257, 500'000'000, range, true);
  std::vector<std::byte> records(ratings.size() * format.bytes() + RecordFormat::kSlack);
  format.pack_all(ratings, 0, records.data());
  std::vector<Rating> found(ratings.size());
  format.unpack_all(records.data(), 0, found);
  RC_ASSERT(std::ranges::equal(ratings, found, [](const Rating& a, const Rating& b) {
    return a.user == b.user && a.item == b.item && a.time == b.time &&
           std::bit_cast<uint32_t>(a.value) == std::bit_cast<uint32_t>(b.value);
  }));
}

}  // namespace
}  // namespace tilemf::test
