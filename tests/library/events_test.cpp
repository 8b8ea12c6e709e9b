// Logs keep their events through splits, stores and models.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "core/random.h"
#include "tests/support/files.h"
#include "tilemf/tilemf.h"

namespace tilemf::test {
namespace {

struct LogLine {
  std::string user;
  std::string item;
  float value = 1;
  std::pair<int64_t, uint32_t> time{};

  bool operator==(const LogLine&) const = default;
};
using Log = std::vector<LogLine>;
using LogByUser = std::map<std::string, Log>;

Dataset dataset_of_log(const Log& log, bool has_values, bool has_times,
                       const Context& context = {}) {
  std::vector<std::string_view> users;
  std::vector<std::string_view> items;
  RatingRows rows;
  for (const LogLine& line : log) {
    users.push_back(line.user);
    items.push_back(line.item);
    if (has_values) rows.values.push_back(line.value);
    if (has_times) rows.times.push_back(line.time.first);
    if (has_times) rows.time_fractions.push_back(line.time.second);
  }
  return Dataset::from_columns({users, items, rows.values, rows.times, rows.time_fractions}, {},
                               context);
}

Dataset clicks(const Log& log) { return dataset_of_log(log, false, false); }

LogByUser by_user(const Dataset& data) {
  const RatingRows rows = data.events();
  LogByUser log;
  for (size_t at = 0; at < rows.users.size(); ++at) {
    const std::string user(data.user_ids()[rows.users[at]]);
    log[user].push_back({user,
                         std::string(data.item_ids()[rows.items[at]]),
                         rows.values[at],
                         {rows.times.empty() ? 0 : rows.times[at],
                          rows.time_fractions.empty() ? 0 : rows.time_fractions[at]}});
  }
  return log;
}

std::set<std::string> items_in(const Log& log) {
  std::set<std::string> items;
  for (const LogLine& line : log) items.insert(line.item);
  return items;
}

// Whether `whole` is the two interleaved, with each in its own order.
bool is_merge_of(const Log& whole, const Log& a, const Log& b) {
  std::set<size_t> taken_of_a{0};
  for (size_t done = 0; done < whole.size(); ++done) {
    std::set<size_t> next;
    for (const size_t at : taken_of_a) {
      if (at < a.size() && a[at] == whole[done]) next.insert(at + 1);
      if (done - at < b.size() && b[done - at] == whole[done]) next.insert(at);
    }
    taken_of_a = next;
  }
  return !taken_of_a.empty() && a.size() + b.size() == whole.size();
}

using Logs = FolderTest;

RC_GTEST_FIXTURE_PROP(Logs, TheTwoSidesOfAnySplitAreTheLog, (uint64_t seed, bool has_values)) {
  const auto by =
      *rc::gen::element(SplitBy::kRandom, SplitBy::kUser, SplitBy::kTime, SplitBy::kLast);
  const bool has_times = by == SplitBy::kTime || *rc::gen::arbitrary<bool>();
  const uint32_t users = *rc::gen::element(1U, 7U, 400U);
  const uint32_t items = *rc::gen::element(12U, 500U);
  const uint32_t times = *rc::gen::element(5U, 1U << 30);
  const int64_t unit = *rc::gen::element<int64_t>(1, int64_t{1} << 33);
  const uint32_t fractions = *rc::gen::element(1U, 3U, 1'000'000'000U);
  Random random(seed);
  Log log(users * 3 + *rc::gen::element(100, 1500));
  LogByUser expected;
  for (LogLine& line : log) {
    line = {std::to_string(random.below(users)), "i" + std::to_string(random.below(items))};
    if (has_values) line.value = static_cast<float>(random.below(9)) / 2 - 1;
    if (has_times) line.time = {(random.below(times) - int64_t{2}) * unit, random.below(fractions)};
    expected[line.user].push_back(line);
  }
  for (auto& [user, own] : expected) std::ranges::stable_sort(own, {}, &LogLine::time);

  const Context context{.threads = *rc::gen::element(1U, 2U),
                        .memory = *rc::gen::element<uint64_t>(1 << 12, 1 << 30),
                        .spill_folder = path("")};
  dataset_of_log(log, has_values, has_times, context).save(path("log.store"));
  const Dataset data = Dataset::read(path("log.store"));
  RC_ASSERT(by_user(data) == expected);

  SplitOptions options{.by = by, .seed = seed};
  if (by == SplitBy::kLast) options.count = 2;
  if (by != SplitBy::kLast) options.fraction = 0.3;
  const Split parts = split(data, options, context);
  parts.test.save_csv(path("test.csv"));
  LogByUser train = by_user(parts.train);
  LogByUser test = by_user(Dataset::read(path("test.csv")));
  std::pair<int64_t, uint32_t> last_trained{INT64_MIN, 0};
  std::pair<int64_t, uint32_t> first_tested{INT64_MAX, 0};
  for (const auto& [user, own] : expected) {
    const Log& before = train[user];
    const Log& after = test[user];
    RC_ASSERT(is_merge_of(own, before, after));
    if (!before.empty()) last_trained = std::max(last_trained, before.back().time);
    if (!after.empty()) first_tested = std::min(first_tested, after.front().time);
    const size_t pairs = items_in(own).size();
    if (by == SplitBy::kRandom || by == SplitBy::kUser) {
      RC_ASSERT(items_in(before).size() + items_in(after).size() == pairs);
    }
    if (by == SplitBy::kUser) {
      RC_ASSERT(items_in(after).size() ==
                std::min<size_t>(std::lround(0.3 * static_cast<double>(pairs)), pairs - 1));
    }
    if (by == SplitBy::kLast) {
      RC_ASSERT(after.size() == std::min<size_t>(2, own.size() - 1));
      if (!after.empty()) RC_ASSERT(before.back().time <= after.front().time);
      if (!has_times) RC_ASSERT(std::equal(before.begin(), before.end(), own.begin()));
    }
  }
  RC_ASSERT(train.size() == expected.size() && test.size() == expected.size());
  if (by == SplitBy::kTime) RC_ASSERT(last_trained < first_tested);
  if (by == SplitBy::kRandom) {
    RC_ASSERT(parts.test.summary().stats.ratings ==
              static_cast<uint64_t>(
                  std::lround(0.3 * static_cast<double>(data.summary().stats.ratings))));
  }
}

Log grid_of_clicks() {
  Log log;
  for (int user = 0; user < 30; ++user) {
    for (int step = 0; step < 7; ++step) {
      log.push_back({std::to_string(user), std::to_string((user + step * step % 5) % 20)});
    }
  }
  return log;
}

constexpr ModelOptions kSmallAls{.model = ModelKind::kAls, .rank = 4, .epochs = 3};

TEST_F(Logs, AWarmStartLearnsWhatWasHeldOut) {
  // The last three pairs have a user or an item that no other has.
  const Log ten{{"a", "p"}, {"a", "q"}, {"a", "r"}, {"b", "p"}, {"b", "q"},
                {"c", "q"}, {"c", "r"}, {"d", "p"}, {"a", "s"}, {"b", "t"}};
  int runs = 0;
  int without_some_ids = 0;
  for (uint64_t seed = 1; seed <= 12; ++seed) {
    ModelOptions options = kSmallAls;
    options.seed = seed;
    const Dataset test = split(clicks(ten), {.fraction = 0.2, .seed = seed}).test;
    if (test.user_ids().size() == 1 && test.user_ids()[0] == "c") continue;  // none can be judged
    fit(clicks(ten), options, {.holdout = 0.2}).model.save(path("m"));
    const Model old = Model::load(path("m"));
    EXPECT_EQ(old.trained_on().stats.ratings, 8);
    const DataSummary next = fit(clicks({{"c", "p"}}), {}, {.warm_start = old}).model.trained_on();
    EXPECT_EQ(std::tuple(next.stats.ratings, next.users, next.items), std::tuple(11, 4, 5));
    ++runs;
    without_some_ids += int{old.user_ids().size() + old.item_ids().size() < 9};
  }
  EXPECT_GT(runs, 8);
  EXPECT_GT(without_some_ids, 0);
}

TEST_F(Logs, AKnownUsersNewEventsAddToTheirHistory) {
  const Log log = grid_of_clicks();
  for (const ModelKind kind : {ModelKind::kAls, ModelKind::kBpr}) {
    fit(clicks(log), {.model = kind, .rank = 4, .epochs = 3}).model.save(path("m"));
    const Model model = Model::load(path("m"));
    const Log fresh{{"3", "15"}, {"3", "4"}};
    Log all;
    for (const Log& part : {log, fresh}) {
      for (const LogLine& line : part) {
        if (line.user == "3") all.push_back({"twin", line.item});
      }
    }
    const NewUsers known = model.fold_in(clicks(fresh));
    EXPECT_THAT(known.warnings(), testing::IsEmpty());
    EXPECT_THAT(known.factors().vector(0),
                testing::ElementsAreArray(model.fold_in(clicks(all)).factors().vector(0)));
    EXPECT_EQ(known.recommend({{"3"}}, {.top = 100}).rankings[0].size(), 20 - items_in(all).size());
  }
}

TEST_F(Logs, WarmStartsKeepEachPairsValueWhenTheRuleForRepeatsChanges) {
  const auto largest = [](const Model& model) { return model.trained_on().stats.max; };
  const auto update = [](const Model& old, const Dataset& data) {
    return fit(data, {}, {.warm_start = old}).model;
  };
  const Model counted =
      fit(clicks({{"a", "x"}, {"a", "y"}, {"a", "x"}, {"a", "x"}}), kSmallAls).model;
  const Model with_values =
      update(counted, dataset_of_log({{"b", "x", 9}, {"b", "x", 2}}, true, false));
  EXPECT_EQ(largest(with_values), 3);
  EXPECT_EQ(largest(update(with_values, clicks({{"a", "x"}, {"b", "x"}}))), 4);
}

}  // namespace
}  // namespace tilemf::test
