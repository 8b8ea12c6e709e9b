#include <algorithm>
#include <map>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>
#include <tbb/task_arena.h>

#include "core/error.h"
#include "core/random.h"
#include "io/events/hold_out.h"
#include "io/model/checkpoint_file.h"
#include "io/store/load_ratings.h"
#include "io/store/store_of_columns.h"
#include "io/store/write_ratings.h"
#include "tests/support/files.h"
#include "tests/support/ratings.h"
#include "tests/support/soundness.h"

namespace tilemf::test {
namespace {

using Repeats = FolderTest;
// The value and the time, by "user,item".
using PairMap = std::map<std::string, std::pair<float, int64_t>>;

PairMap pair_map(const Store& store) {
  PairMap pairs;
  for_each_timed_rating(store, [&](const Event& rating) {
    pairs[fmt::format("{},{}", (*store.users.ids)[rating.user], (*store.items.ids)[rating.item])] =
        {rating.value, rating.time};
  });
  return pairs;
}

TextOptions merging(Duplicates duplicates) {
  TextOptions options;
  options.duplicates = duplicates;
  return options;
}

RC_GTEST_FIXTURE_PROP(Repeats, AddUpAlikeInAnyChunksThreadsAndMemory, ()) {
  const bool has_values = *rc::gen::arbitrary<bool>();
  const uint32_t users = *rc::gen::element(1U, 30U, 3000U);
  Random random(*rc::gen::arbitrary<uint64_t>());
  std::string text = has_values ? "user,item,rating,time\n" : "user,item,time\n";
  std::map<std::string, std::pair<double, int64_t>> sums;
  const uint32_t lines = *rc::gen::element(40U, 3000U);
  for (uint32_t line = 0; line < lines; ++line) {
    const std::string pair = fmt::format("{},{}", random.below(users), line % 2 * random.below(20));
    const float value = has_values ? static_cast<float>(random.below(99)) / 7 - 3 : 1;
    const int64_t time = random.below(50);
    text += fmt::format("{}{},{}\n", pair, has_values ? fmt::format(",{}", value) : "", time);
    sums[pair] = {sums[pair].first + value, std::max(sums[pair].second, time)};
  }
  RC_PRE(sums.size() > 1);
  const std::string file = write("a.csv", text);
  const Store plain = load_ratings(file, merging(Duplicates::kSum)).store;
  RC_ASSERT(pair_map(plain) == PairMap(sums.begin(), sums.end()));
  RC_ASSERT(broken_rule(plain).empty());
  RC_ASSERT(plain.stats.has_values == has_values);
  RC_ASSERT(plain.stats.duplicates == lines - sums.size());

  TextOptions options = merging(Duplicates::kSum);
  options.chunk_bytes = 200;
  const Workspace workspace{*rc::gen::element(uint64_t{1} << 12, UINT64_MAX), path("")};
  save_store(plain, path("plain"));
  tbb::task_arena(*rc::gen::element(1, 4)).execute([&] {
    save_store(load_ratings(file, options, workspace).store, path("cut"));
  });
  RC_ASSERT(read_file(path("cut")) == read_file(path("plain")));

  const auto side = [](const Store& whole, bool held_out, const Workspace& where) {
    return side_store(random_share(whole.events, PairHash::of_ids(whole.events, 5), 0.3), held_out,
                      where);
  };
  const Store cut = load_ratings(file, options, workspace, StoreParts{.times = false}).store;
  for (const bool held_out : {false, true}) {
    const Store of_text = side(cut, held_out, workspace);
    RC_ASSERT(fingerprint(of_text) == fingerprint(side(open_store(path("plain")), held_out, {})));
    RC_ASSERT(of_text.stats.has_values == has_values);
  }

  const Store train = side(plain, false, {});
  write_csv(train.events, path("train.csv"));
  const Store back = load_ratings(path("train.csv"), options).store;
  RC_ASSERT(pair_map(back) == pair_map(train));
  RC_ASSERT(back.stats.has_values == has_values);
}

TEST_F(Repeats, ByDefaultPairsAddUpAndRatingsDoNot) {
  const std::string pairs = write("p.csv", "user,item,time\na,x,9\na,y,1\na,x,3\n");
  EXPECT_EQ(pair_map(load_ratings(pairs, {}).store), (PairMap{{"a,x", {2, 9}}, {"a,y", {1, 1}}}));
  EXPECT_EQ(pair_map(load_ratings(pairs, merging(Duplicates::kLatest)).store),
            (PairMap{{"a,x", {1, 9}}, {"a,y", {1, 1}}}));
  EXPECT_EQ(pair_map(load_ratings(write("r.csv", "a,x,4\na,x,3\n"), {}).store),
            (PairMap{{"a,x", {3, 0}}}));
}

TEST_F(Repeats, ASumIsRoundedOnceAndHeldToTheLimit) {
  const auto sum_of = [&](const std::string& text) {
    return load_ratings(write("r.csv", text), merging(Duplicates::kSum)).store.stats.max;
  };
  EXPECT_EQ(sum_of("a,x,16777216\na,x,1\na,x,1\n"), 16777218.0F);
  EXPECT_EQ(sum_of("a,x,9e14\na,x,9e14\na,x,-9e14\n"), 9e14F);
  EXPECT_THAT([&] { sum_of("b,y,1\na,x,-9e14\na,x,-9e14\n"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(
                  "r.csv: the ratings of user \"a\" for item \"x\" add up to -1")));
}

TEST_F(Repeats, AStoreRemembersWhetherItsValuesAreRatingsOrCounts) {
  const auto reopened = [&](const std::string& text) {
    save_store(load_ratings(write("in", text), merging(Duplicates::kSum)).store, path("store"));
    return open_store(path("store"));
  };
  const Store rated = reopened("a,x,1\na,x,1\n");
  EXPECT_TRUE(rated.stats.has_values && rated.stats.duplicates_summed && rated.events.traits.sums);
  const Store counted = reopened("a,x\na,x\n");
  EXPECT_FALSE(counted.stats.has_values || counted.events.traits.has_values);
  EXPECT_NE(fingerprint(counted), fingerprint(rated));
}

TEST_F(Repeats, ColumnsWithoutValuesAreCounted) {
  const std::vector<std::string_view> users{"a", "b", "a"};
  const std::vector<std::string_view> items{"x", "x", "x"};
  const Store counted = store_of_columns(one_batch({users, items}), {}, {});
  EXPECT_FALSE(counted.stats.has_values);
  EXPECT_EQ(pair_map(counted), (PairMap{{"a,x", {2, 0}}, {"b,x", {1, 0}}}));
  EXPECT_EQ(store_of_columns(one_batch({users, items}), {.duplicates = Duplicates::kLatest}, {})
                .stats.max,
            1);
}

}  // namespace
}  // namespace tilemf::test
