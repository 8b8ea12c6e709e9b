#include "io/store/load_ratings.h"

#include <algorithm>
#include <cmath>

#include <tbb/enumerable_thread_specific.h>

#include "core/error.h"
#include "io/file/container_format.h"
#include "io/store/build_store.h"
#include "io/store/id_dictionary.h"

namespace tilemf {
namespace {

struct LoggedText {
  IdList users;
  IdList items;
  TextReport report;
  uint64_t id_bytes = 0;
  ValueRule rule;
};

LoggedText log_text(const Paths& paths, const TextOptions& options, RatingLog& log) {
  const std::string path = paths.name();
  IdDictionary users(path + ": the users");
  IdDictionary items(path + ": the items");
  tbb::enumerable_thread_specific<std::vector<Rating>> buffers;
  const auto take = [&](const RowBatch& batch) {
    std::vector<Rating>& numbered = buffers.local();
    numbered.resize(batch.rows.size());
    users.number_all(batch.rows, &TextRow::user, numbered, &Rating::user);
    items.number_all(batch.rows, &TextRow::item, numbered, &Rating::item);
    for (size_t at = 0; at < numbered.size(); ++at) {
      numbered[at].value = batch.has_values ? batch.rows[at].value : 1;
      numbered[at].time = batch.rows[at].time;
    }
    log.append(batch.sequence, numbered, batch.has_times);
  };
  TextReport report;
  log.workspace().with_affordable_threads(
      kBytesToLog, [&] { report = read_text_ratings(paths, options, take); });
  const uint64_t id_bytes = users.bytes() + items.bytes();
  log.workspace().note_ids(id_bytes);
  ValueRule rule =
      ValueRule::of(path == "-" ? "standard input" : path, report.has_values, options.duplicates);
  log.set_rule(rule);
  return {users.ids(), items.ids(), std::move(report), id_bytes, std::move(rule)};
}

RatingStats stats_of_both(const RatingStats& a, const RatingStats& b) {
  const uint64_t ratings = a.ratings + b.ratings;
  const double share = static_cast<double>(b.ratings) / static_cast<double>(ratings);
  const double gap = b.mean - a.mean;
  const double variance = std::lerp(a.deviation * a.deviation, b.deviation * b.deviation, share) +
                          share * (1 - share) * gap * gap;
  return {.ratings = ratings,
          .mean = std::lerp(a.mean, b.mean, share),
          .deviation = std::sqrt(variance),
          .min = std::min(a.min, b.min),
          .max = std::max(a.max, b.max),
          .has_values = a.has_values};
}

}  // namespace

TextReport report_of_store(const std::string& path, const TextOptions& options) {
  TextReport report;
  report.layout = "store";
  if (!options.columns.empty()) {
    report.warnings.push_back(
        fmt::format("{}: {} applies to text only; a store keeps the columns it was converted with",
                    path, option("columns")));
  }
  if (options.duplicates) {
    report.warnings.push_back(
        fmt::format("{}: {} applies to text only; a store's were settled when it was converted",
                    path, option("duplicates")));
  }
  return report;
}

LoadedRatings load_ratings(const Paths& paths, const TextOptions& options,
                           const Workspace& workspace) {
  if (const std::string& path = paths.all.front();
      paths.all.size() == 1 && is_file_of(kStoreFile, path)) {
    const Store store = open_store(path);
    return {store, report_of_store(path, options), store.summary()};
  }
  RatingLog log(workspace);
  LoggedText text = log_text(paths, options, log);
  const Store store = build_store(std::move(log), text.users, text.items);
  return {store, std::move(text.report), store.summary(), text.id_bytes};
}

LoadedHoldout load_with_holdout(const Paths& paths, const TextOptions& options, double fraction,
                                uint64_t seed, const Workspace& workspace) {
  if (const std::string& path = paths.all.front();
      paths.all.size() == 1 && is_file_of(kStoreFile, path)) {
    const Store whole = open_store(path);
    return {hold_out(whole, fraction, seed, workspace), report_of_store(path, options),
            whole.summary()};
  }
  RatingLog log(workspace);
  LoggedText text = log_text(paths, options, log);
  uint64_t duplicates = 0;
  SplitStore split = hold_out(std::move(log), text.users, text.items, fraction, seed, duplicates);
  RatingStats stats = stats_of_both(split.train.stats, split.test.stats);
  stats.duplicates = duplicates;
  stats.duplicates_summed = text.rule.sums && duplicates > 0;
  return {std::move(split),
          std::move(text.report),
          {stats, text.users.size(), text.items.size()},
          text.id_bytes};
}

}  // namespace tilemf
