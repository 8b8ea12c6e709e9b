// The library as a host program uses it.

#include <atomic>
#include <barrier>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <future>
#include <thread>

#include <fcntl.h>
#include <gmock/gmock.h>
#include <oneapi/tbb/global_control.h>
#include <sys/stat.h>
#include <unistd.h>

#include "apps/library/program/support.h"
#include "tests/library/support.h"
#include "tests/support/files.h"

namespace tilemf::test {
namespace {

using testing::HasSubstr;

TEST(Library, TrainsRecommendsFoldsInAndCancelsWithNoFile) {
  const Dataset data = two_tastes(200, 120).dataset();
  const FitResult result = fit(data, {.rank = 4}, {.holdout = 0.1});
  EXPECT_LT(result.report.outcome.scores.valid.front().value, 0.6);
  const Model& model = result.model;
  const auto first_item = [&](const Lists& lists) {
    return number_of(model.item_ids()[lists.rankings.at(0).at(0).item]);
  };
  EXPECT_EQ(first_item(model.recommend({{"u3"}})) % 2, 1);

  Columns guest;
  guest.add("guest", "i0", 5);
  guest.add("guest", "i1", 1);
  EXPECT_EQ(first_item(model.fold_in(guest.dataset()).recommend({{"guest"}})) % 2, 0);

  std::stop_source stop;
  uint32_t epochs = 0;
  EpochObserver observer([&](const EpochReport& report) {
    epochs = report.epoch;
    if (epochs == 3) stop.request_stop();
    return true;
  });
  const Context context{.stop = stop.get_token(), .observer = &observer};
  EXPECT_EQ(error_of([&] { fit(data, {}, {}, context); }).code(), ErrorCode::kCancelled);
  EXPECT_EQ(epochs, 3);
}

TEST(Library, RunsTwoFitsWithDifferentThreadCountsAtOnce) {
  const Dataset data = two_tastes(1500, 700).dataset();
  const ModelOptions options{.rank = 8, .epochs = 5};
  const std::vector<float> expected = numbers_of(fit(data, options).model);
  with_thread_limit(4, [&] {
    // Each waits for the other after every epoch, so they really overlap.
    std::barrier both(2);
    const auto fit_on = [&](uint32_t threads) {
      EpochObserver observer(
          [&, caller = std::this_thread::get_id()](const EpochReport& /*report*/) {
            both.arrive_and_wait();
            EXPECT_EQ(std::this_thread::get_id(), caller);
            EXPECT_EQ(arena_threads(), threads);
            EXPECT_EQ(
                tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism), 4);
            return true;
          });
      return fit(data, options, {}, {.threads = threads, .observer = &observer});
    };
    auto other = std::async(std::launch::async, fit_on, 1);
    const FitResult three = fit_on(3);
    const FitResult one = other.get();
    EXPECT_EQ(one.report.busy_threads, 1);
    EXPECT_EQ(three.report.busy_threads, 3);
    EXPECT_TRUE(numbers_of(one.model) == expected);
    EXPECT_TRUE(numbers_of(three.model) == expected);
  });
}

TEST(Library, AFreshModelServesManyThreadsAtOnce) {
  const Dataset data = two_tastes(200, 120).dataset();
  const auto answers = [](const Model& model, uint32_t min_ratings) {
    std::vector<float> scores = model.predict({{"u7"}}, {{"i9"}}).values;
    const Lists lists = model.recommend({{"u7"}}, {.filter = {min_ratings}});
    for (const ScoredItem& entry : lists.rankings[0]) scores.push_back(entry.score);
    return scores;
  };
  const Model alone = fit(data, {.rank = 4}).model;
  const Model shared = fit(data, {.rank = 4}).model;
  std::vector<std::future<std::vector<float>>> futures;
  for (uint32_t n = 0; n < 16; ++n)
    futures.push_back(std::async(std::launch::async, answers, shared, 60 + n % 4 * 3));
  for (uint32_t n = 0; n < 16; ++n) EXPECT_EQ(futures[n].get(), answers(alone, 60 + n % 4 * 3));
}

TEST(Library, RefusesBadOptionsByName) {
  const Dataset data = two_tastes(20, 10).dataset();
  const Model model = fit(data, {.rank = 2}).model;
  const std::vector<std::pair<std::string, std::function<void()>>> cases{
      {"rank", [&] { fit(data, {.rank = 2000}); }},
      {"rank", [&] { tune(data, {.rank = 2000}); }},
      {"rank", [&] { cross_validate(data, {.rank = 0}); }},
      {"epochs", [&] { fit(data, {.epochs = 0}); }},
      {"lr", [&] { fit(data, {.lr = NAN}); }},
      {"reg", [&] { fit(data, {.reg = INFINITY}); }},
      {"lr", [&] { fit(data, {.model = ModelKind::kBpmf, .lr = 0.1}); }},
      {"model", [&] { fit(data, {.model = static_cast<ModelKind>(99)}); }},
      {"holdout", [&] { fit(data, {}, {.holdout = NAN}); }},
      {"patience", [&] { fit(data, {}, {.patience = 3}); }},
      {"threads", [&] { fit(data, {}, {}, {.threads = 0}); }},
      {"folds", [&] { cross_validate(data, {}, {.folds = 1}); }},
      {"seconds", [&] { tune(data, {}, {.seconds = NAN}); }},
      {"fraction", [&] { split(data, {.fraction = NAN}); }},
      {"relevant", [&] { evaluate(model, data, {.top = {5}, .relevant = NAN}); }},
      {"top", [&] { model.recommend({{"u1"}}, {.top = 0}); }}};
  for (const auto& [name, call] : cases) {
    const Error error = error_of(call);
    EXPECT_EQ(error.code(), ErrorCode::kBadOption) << error.what();
    EXPECT_EQ(error.message().option(), name) << error.what();
  }
  EXPECT_STREQ(error_of(cases[0].second).what(), "`rank=2000`: give a value from 1 to 1024");
}

TEST(Library, RefusesBadRatingsByRow) {
  const auto refusal = [](const std::string& user, const std::string& item, float value) {
    Columns columns = two_tastes(1, 9);
    columns.users.insert(columns.users.begin() + 1, user);
    columns.items.insert(columns.items.begin() + 1, item);
    columns.values.insert(columns.values.begin() + 1, value);
    const Error error = error_of([&] { columns.dataset(); });
    EXPECT_EQ(error.code(), ErrorCode::kBadData);
    return std::string(error.what());
  };
  EXPECT_THAT(refusal("a", "x", NAN), HasSubstr("row 1: the rating nan"));
  EXPECT_THAT(refusal("a", "x", -INFINITY), HasSubstr("row 1: the rating -inf"));
  EXPECT_THAT(refusal("", "x", 1), HasSubstr("row 1: the user id is empty"));
  EXPECT_THAT(refusal("a", "caf\xe9", 1), HasSubstr(R"(row 1: the item id "caf\xe9")"));
  EXPECT_THAT(refusal("a", std::string("x\0rank=\0", 8), 1), HasSubstr(R"("x\x00rank=\x00")"));
  EXPECT_THAT(refusal(std::string(1025, 'a'), "x", 1), HasSubstr("at most 1024 bytes"));
  EXPECT_THAT(error_of([] { Columns().dataset(); }).what(), HasSubstr("no rows"));
  EXPECT_THAT(error_of([] {
                Columns{{"a"}, {}, {1}}.dataset();
              }).what(),
              HasSubstr("differ in length"));
}

TEST(Library, ReturnsItsWarnings) {
  const Dataset data = two_tastes(20, 10).dataset();
  const std::vector<Message> warnings = fit(data, {}, {.valid = data}).warnings;
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_THAT(warnings[0].text(), HasSubstr("also occur in training"));
}

using LibraryFiles = FolderTest;

TEST_F(LibraryFiles, ColumnsGiveTheStoreThatTextDoes) {
  Columns columns = two_tastes(400, 300);
  columns.add(columns.users[0], columns.items[0], 3);
  std::string text;
  for (size_t row = 0; row < columns.users.size(); ++row) {
    text += fmt::format("{},{},{}\n", columns.users[row], columns.items[row], columns.values[row]);
  }
  Dataset::read(write("ratings.csv", text)).save(path("from_text"));
  columns.dataset().save(path("from_columns"));
  EXPECT_TRUE(read_file(path("from_text")) == read_file(path("from_columns")));
}

TEST_F(LibraryFiles, AStoreThatChangesSpoilsOnlyItsOwnResults) {
  const Dataset in_memory = two_tastes(20, 10).dataset();
  in_memory.save(path("store"));
  const Dataset mapped = Dataset::read(path("store"));
  const Model of_mapped = fit(mapped).model;
  std::filesystem::last_write_time(path("store"), {});
  EXPECT_EQ(error_of([&] { of_mapped.save(path("spoiled")); }).code(), ErrorCode::kIo);
  EXPECT_EQ(error_of([&] { fit(mapped); }).code(), ErrorCode::kIo);
  fit(in_memory).model.save(path("model"));
  EXPECT_THAT(listing(), testing::ElementsAre("model", "store"));
}

// Asks to stop at the n-th thing that it hears.
class StoppingObserver : public Observer {
 public:
  explicit StoppingObserver(int events) : left_(events) {}
  void on_read(const Reading& /*reading*/) override { hear(); }
  void on_note(const Message& /*note*/) override { hear(); }
  void on_trial(const Trial& /*trial*/) override { hear(); }
  bool on_epoch(const EpochReport& /*report*/) override {
    hear();
    return true;
  }

  std::stop_source stop;

 private:
  void hear() {
    if (--left_ == 0) stop.request_stop();
  }

  int left_;
};

TEST_F(LibraryFiles, ACallCanBeCancelledInEachPhase) {
  two_tastes(60, 40).dataset().save_csv(path("ratings.csv"));
  const DataFile data{path("ratings.csv")};
  const std::vector<std::function<void(const Context&)>> calls{
      [&](const Context& context) { fit(data, {.epochs = 3}, {.holdout = 0.2}, context); },
      [&](const Context& context) {
        fit(data, {.model = ModelKind::kBpmf, .epochs = 3}, {.holdout = 0.2}, context);
      },
      [&](const Context& context) { cross_validate(data, {.epochs = 2}, {.folds = 2}, context); },
      [&](const Context& context) { tune(data, {}, {.trials = 3, .refit = true}, context); }};
  for (const auto& call : calls) {
    for (int events = 1; events <= 6; ++events) {
      StoppingObserver observer(events);
      const Context context{.stop = observer.stop.get_token(), .observer = &observer};
      EXPECT_EQ(error_of([&] { call(context); }).code(), ErrorCode::kCancelled) << events;
    }
  }
}

// Reads a named pipe, whose writer sends `text` and then stays silent. Without text, no writer
// comes. A reader that misses the request to stop is set free at last, so that the test ends.
void expect_cancelled_reading(const std::string& fifo, const std::string& text) {
  std::stop_source stop;
  auto reading = std::async(std::launch::async, [&] {
    return error_of([&] { Dataset::read(fifo, {}, {.threads = 8, .stop = stop.get_token()}); });
  });
  std::ofstream writer;
  if (!text.empty()) {
    writer.open(fifo);
    writer << text << std::flush;
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(100));
  stop.request_stop();
  EXPECT_EQ(reading.wait_for(std::chrono::seconds(20)), std::future_status::ready) << text.size();
  writer.close();
  close(open(fifo.c_str(), O_WRONLY | O_NONBLOCK));
  EXPECT_EQ(reading.get().code(), ErrorCode::kCancelled) << text.size();
}

TEST_F(LibraryFiles, ReadingASilentPipeCanBeCancelled) {
  const std::string fifo = path("fifo");
  ASSERT_EQ(mkfifo(fifo.c_str(), S_IRWXU), 0);
  expect_cancelled_reading(fifo, "");
  std::string text = "a,x,1\n";
  expect_cancelled_reading(fifo, text);
  // After the first lines, any of the call's threads may be the one that waits.
  with_thread_limit(8, [&] {
    for (size_t megabytes = 3; megabytes <= 8; ++megabytes) {
      while (text.size() < megabytes << 20) text += "some user,some item,3\n";
      expect_cancelled_reading(fifo, text);
    }
  });
}

}  // namespace
}  // namespace tilemf::test
