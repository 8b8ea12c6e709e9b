#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "core/error.h"
#include "core/events/views.h"
#include "core/random.h"
#include "io/events/hold_out.h"
#include "io/events/record_format.h"
#include "io/model/checkpoint_file.h"
#include "io/store/build_store.h"
#include "io/store/load_ratings.h"
#include "tests/support/files.h"
#include "tests/support/ratings.h"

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
Store plain_side(const Events& marked, bool side) {
  EventLog log;
  marked.for_each_user([&](uint32_t user, std::span<const Event> own) {
    std::vector<Event> events;
    for (Event event : own) {
      if (event.held_out() != side) continue;
      event.set_held_out(false);
      events.push_back(event);
    }
    log.append(user, events);
  });
  return build_store(std::move(log), {*marked.users, *marked.items, marked.traits});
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
  const auto marked = [&](const Store& store) {
    return random_share(store.events, PairHash::of_ids(store.events, seed), fraction);
  };

  TextOptions options;
  options.chunk_bytes = any_of<size_t>({300, 100'000});
  const Workspace workspace{any_of<uint64_t>({1 << 12, UINT64_MAX}), path("")};
  for (const std::string& source : {file, path("a.store")}) {
    const Store loaded = load_ratings(source, options, workspace, StoreParts{.times = false}).store;
    RC_ASSERT(summary_of(loaded) == summary_of(whole));
    for (const bool side : {false, true}) {
      RC_ASSERT(summary_of(side_store(without_times(marked(loaded)), side, workspace)) ==
                summary_of(plain_side(marked(whole), side)));
    }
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
      const Workspace workspace{memory, path("")};
      const Events pairs = load_ratings(file, {}, workspace).store.without_log().events;
      const Events marked = random_share(pairs, PairHash::of_rows(pairs, 7), 0.1);
      EXPECT_EQ(fingerprint(side_store(marked, false, workspace)), train)
          << shape.lines << ' ' << memory;
      EXPECT_EQ(fingerprint(side_store(marked, true, workspace)), test)
          << shape.lines << ' ' << memory;
    }
  }
}

TEST_F(Holdout, NeedsTwoDistinctPairs) {
  const Events events = load_ratings(write("a.csv", "a,x,5\na,x,3\n"), {}).store.events;
  EXPECT_THAT([&] { random_share(events, PairHash::of_ids(events, 1), 0.5); },
              testing::ThrowsMessage<DataError>(testing::HasSubstr("one rating cannot be split")));
}

TEST(RandomShare, IsExactForEverySeed) {
  std::vector<Event> ratings(200);
  for (uint32_t at = 0; at < ratings.size(); ++at) ratings[at] = {at / 10, at % 10};
  const Events events = store_of(ratings).events;
  for (int seed = 0; seed < 300; ++seed) {
    int64_t held_out = 0;
    random_share(events, PairHash::of_ids(events, seed), 0.5)
        .for_each_user([&](uint32_t /*user*/, std::span<const Event> own) {
          held_out +=
              std::ranges::count_if(own, [](const Event& event) { return event.held_out(); });
        });
    ASSERT_EQ(held_out, 100);
  }
}

// More folds than one pass selects the bounds of.
TEST(RandomFolds, HoldEachPairOnceHoweverManyTheyAre) {
  std::vector<Event> ratings(200);
  for (uint32_t at = 0; at < ratings.size(); ++at) ratings[at] = {at / 10, at % 10};
  const Events events = store_of(ratings).events;
  for (const uint32_t count : {2, 37, 200}) {
    const std::vector folds = random_folds(events, PairHash::of_ids(events, count), count);
    ASSERT_EQ(folds.size(), count);
    std::vector<int> held(ratings.size());
    for (uint32_t fold = 0; fold < count; ++fold) {
      size_t size = 0;
      side_of(folds[fold], true).for_each_user([&](uint32_t user, std::span<const Event> own) {
        for (const Event& event : own) ++held[user * 10 + event.item];
        size += own.size();
      });
      EXPECT_EQ(size, 200 / count + (fold < 200 % count ? 1 : 0));
    }
    EXPECT_THAT(held, testing::Each(1));
  }
}

RC_GTEST_PROP(Records, GiveBackEveryBit, ()) {
  std::vector<Event> ratings(5);
  EventRange range;
  for (Event& rating : ratings) {
    rating = {any_of<uint32_t>({0, 255, 256}), any_of<uint32_t>({0, 499'999'999}),
              any_of<float>({0.0F, -0.0F, 0.5F, 5, 0.1F, -1e15F}), any_of<uint32_t>({0, 1})};
    rating.set_time({any_of<int64_t>({INT64_MIN, -1, 0, 1'700'000'000, INT64_MAX}),
                     any_of<uint32_t>({0, 1, 999'999'999})});
    range.add(rating);
  }
  const RecordFormat format(257, 500'000'000, range);
  std::vector<std::byte> records(ratings.size() * format.bytes() + RecordFormat::kSlack);
  format.pack(ratings, 0, records.data());
  std::vector<Event> found(ratings.size());
  format.unpack(records.data(), 0, found);
  RC_ASSERT(std::ranges::equal(ratings, found, [](const Event& a, const Event& b) {
    return a.user == b.user && a.item == b.item && a.time == b.time && a.flags == b.flags &&
           std::bit_cast<uint32_t>(a.value) == std::bit_cast<uint32_t>(b.value);
  }));
}

}  // namespace
}  // namespace tilemf::test
