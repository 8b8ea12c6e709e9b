#include <map>
#include <thread>

#include <gmock/gmock.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include "core/error.h"
#include "core/random.h"
#include "io/events/hold_out.h"
#include "io/store/id_dictionary.h"
#include "io/store/indexed_events.h"
#include "io/store/load_ratings.h"
#include "io/store/value_codes.h"
#include "tests/support/files.h"
#include "tests/support/ratings.h"

namespace tilemf::test {
namespace {

struct SpillCase {
  const char* name;
  uint32_t levels;
  bool has_times;
  bool has_long_time;  // on one line only, so the log's batches differ in width
};

class Spilling : public FolderTest, public testing::WithParamInterface<SpillCase> {
 protected:
  using Winners = std::map<std::pair<std::string, std::string>, std::pair<float, int64_t>>;

  // Shuffled lines, of which many repeat a pair, some at the same time.
  Winners write_lines(const std::string& name) const {
    const SpillCase& kind = GetParam();
    Random random(1);
    Winners winners;
    std::string text;
    for (int line = 0; line < 50'000; ++line) {
      const std::string user = std::to_string(random.below(300));
      const std::string item = "a long id " + std::to_string(random.below(200));
      const float value = static_cast<float>(random.below(kind.levels)) / 16;
      int64_t time = kind.has_times ? 1'000'000'000 + random.below(3) : 0;
      if (kind.has_long_time && line == 30'000) time = int64_t{1} << 40;
      text += fmt::format("{},{},{}", user, item, value);
      text += kind.has_times ? fmt::format(",{}\n", time) : "\n";
      if (auto& held = winners[{user, item}]; time >= held.second) held = {value, time};
    }
    write(name, text);
    return winners;
  }

  static Winners contents(const Store& ratings) {
    Winners found;
    for_each_timed_rating(ratings, [&](const Event& rating) {
      found[{std::string((*ratings.users.ids)[rating.user]),
             std::string((*ratings.items.ids)[rating.item])}] = {rating.value, rating.time};
    });
    return found;
  }

  std::string saved(const Store& store) const {
    save_store(store, path("saved"));
    return read_file(path("saved"));
  }

  Store load(const Workspace& workspace) const {
    TextOptions options;
    options.chunk_bytes = 20'000;
    return load_ratings(path("a.csv"), options, workspace).store;
  }
};

TEST_P(Spilling, KeepsTheLatestOfEachPairAndWritesTheSameStore) {
  const Winners winners = write_lines("a.csv");
  const Store spilled = load({1 << 20, path("")});
  EXPECT_TRUE(spilled.mapped);
  EXPECT_THAT(listing(), testing::ElementsAre("a.csv"));
  EXPECT_TRUE(contents(spilled) == winners);
  EXPECT_EQ(spilled.stats.duplicates, 50'000 - winners.size());

  const Store in_memory = load({});
  EXPECT_FALSE(in_memory.mapped);
  EXPECT_TRUE(saved(spilled) == saved(in_memory));

  const auto train_side = [](const Events& events, const Workspace& workspace) {
    return side_store(random_share(events, PairHash::of_ids(events, 1), 0.3), false, workspace);
  };
  const Store train = train_side(spilled.events, {1 << 20, path("")});
  EXPECT_TRUE(train.mapped);
  EXPECT_TRUE(saved(train) == saved(train_side(in_memory.events, {})));
}

INSTANTIATE_TEST_SUITE_P(Kinds, Spilling,
                         testing::Values(SpillCase{"Stars", 10, false, false},
                                         SpillCase{"TimedFloats", 1000, true, false},
                                         SpillCase{"OneLongTime", 256, true, true}),
                         [](const auto& kind) { return kind.param.name; });

using GroupedLines = FolderTest;

// In memory these lines are read through an index, and when they spill they are sorted.
TEST_F(GroupedLines, GiveTheSameStoreIndexedAndSorted) {
  for (const bool has_times : {false, true}) {
    Random random(2);
    std::string text;
    // Each user comes back, and repeats some pairs, so the order of their stretches counts.
    for (uint32_t line = 0; line < 40'000; ++line) {
      text += fmt::format("{},{},{}", line / 50 % 300, random.below(400), random.below(5));
      text += has_times ? fmt::format(",{}\n", 1'000'000'000 + random.below(2)) : "\n";
    }
    const auto saved = [&, file = write("a.csv", text)](uint64_t memory) {
      TextOptions options;
      options.chunk_bytes = 5000;
      std::string bytes;
      for (const bool keeps_times : {false, true}) {
        const Store store =
            load_ratings(file, options, {memory, path("")}, {.times = keeps_times}).store;
        EXPECT_GT(store.stats.duplicates, 0);
        save_store(store, path("saved"));
        bytes += read_file(path("saved"));
      }
      return bytes;
    };
    EXPECT_TRUE(saved(UINT64_MAX) == saved(1 << 12)) << has_times;
  }
}

TEST_F(GroupedLines, AreIndexedOnlyInMemoryAndInLongStretches) {
  const auto is_indexed = [&](uint32_t stretch, uint64_t memory) {
    std::vector<Event> events(6000);
    for (uint32_t at = 0; at < events.size(); ++at) events[at] = {at / stretch, at % stretch};
    EventLog log({memory, path("")});
    log.append(0, events);
    log.close();
    return IndexedEvents::suits(log, UINT64_MAX, true);
  };
  EXPECT_TRUE(is_indexed(20, UINT64_MAX));
  EXPECT_FALSE(is_indexed(20, 1 << 12));
  EXPECT_FALSE(is_indexed(3, UINT64_MAX));
  EXPECT_FALSE(is_indexed(1, UINT64_MAX));
}

using SpillFolder = FolderTest;

TEST_F(SpillFolder, IsNeededOnlyToSpill) {
  const std::string file = write("a.csv", "a,x,5\nb,y,3\n");
  EXPECT_EQ(load_ratings(file, {}, {1 << 30, path("absent")}).store.size(), 2);
  EXPECT_THAT(
      [&] {
        load_ratings(file, {}, {1 << 10, path("absent")});
      },
      testing::ThrowsMessage<Error>(testing::HasSubstr(path("absent"))));
}

TEST(Workspace, NarrowsTheArenaToTheThreadsThatFit) {
  const tbb::global_control allowance(tbb::global_control::max_allowed_parallelism, 8);
  for (const auto& [bytes_each, threads] : {std::pair{1, 8}, {30, 3}, {1000, 1}}) {
    int seen = 0;
    tbb::task_arena(8).execute([&, each = bytes_each] {
      Workspace{400, ""}.with_affordable_threads(
          each, [&] { seen = tbb::this_task_arena::max_concurrency(); });
    });
    EXPECT_EQ(seen, threads);
  }
}

TEST(IdDictionary, GivesEachIdOneNumberWhileThreadsMakeItGrow) {
  std::vector<std::string> ids(40'000);
  for (size_t n = 0; n < ids.size(); ++n) ids[n] = fmt::format("{:0{}}", n / 2, n % 2 == 0 ? 7 : 8);
  std::vector<TextRow> rows;
  rows.reserve(ids.size());
  for (const std::string& id : ids) rows.push_back({id, id});

  IdDictionary dictionary("ids");
  std::vector<std::vector<Event>> numbered(4, std::vector<Event>(rows.size()));
  std::vector<std::jthread> threads;
  threads.reserve(numbered.size());
  for (std::vector<Event>& out : numbered) {
    threads.emplace_back([&] { dictionary.number_all(rows, &TextRow::user, out, &Event::user); });
  }
  threads.clear();

  const IdList list = dictionary.ids();
  ASSERT_EQ(list.size(), ids.size());
  for (const std::vector<Event>& out : numbered) {
    for (size_t at = 0; at < ids.size(); ++at) ASSERT_EQ(list[out[at].user], ids[at]);
  }
}

// A number is its own first place in the table, so these ids contend for a few taken places.
TEST(IdDictionary, TellsApartNumbersThatShareAPlace) {
  std::vector<std::string> ids{"07", "007", "7 ", "\xC3\xA9"};
  for (int n = 0; n < 20'000; ++n) ids.push_back(std::to_string(n));
  for (int n = 1; n < 70; ++n) ids.push_back(std::to_string((n << 17) + 7));
  std::vector<TextRow> rows;
  for (int round = 0; round < 2; ++round) {
    for (const std::string& id : ids) rows.insert(rows.end(), 2, {id, id});
  }
  IdDictionary dictionary("ids");
  std::vector<Event> events(rows.size());
  dictionary.number_all(rows, &TextRow::user, events, &Event::user);
  for (size_t at = 0; at < rows.size(); ++at) ASSERT_EQ(events[at].user, at / 2 % ids.size());
}

TEST(ValueCodes, TellsValuesApartUpToTheLimit) {
  ValueCodes codes;
  codes.insert(-0.0F);
  for (int n = 0; n < 255; ++n) codes.insert(static_cast<float>(n));
  codes.insert(7);
  EXPECT_FALSE(codes.overflowed());
  EXPECT_EQ(codes.find(-0.0F), 0);
  for (int n = 0; n < 255; ++n) EXPECT_EQ(codes.find(static_cast<float>(n)), n + 1);
  codes.insert(0.5F);
  EXPECT_TRUE(codes.overflowed());
}

}  // namespace
}  // namespace tilemf::test
