#include "io/store/load_ratings.h"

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
};

LoggedText log_text(const std::string& path, const TextOptions& options, RatingLog& log) {
  IdDictionary users(path + ": the users");
  IdDictionary items(path + ": the items");
  tbb::enumerable_thread_specific<std::vector<Rating>> buffers;
  TextReport report = read_text_ratings(path, options, [&](const RowBatch& batch) {
    std::vector<Rating>& numbered = buffers.local();
    numbered.resize(batch.rows.size());
    users.number_all(batch.rows, &TextRow::user, numbered, &Rating::user);
    items.number_all(batch.rows, &TextRow::item, numbered, &Rating::item);
    for (size_t at = 0; at < numbered.size(); ++at) {
      numbered[at].value = batch.rows[at].value;
      numbered[at].time = batch.rows[at].time;
    }
    log.append(batch.sequence, numbered, batch.has_times);
  });
  return {users.ids(), items.ids(), std::move(report), users.bytes() + items.bytes()};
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
  return report;
}

LoadedRatings load_ratings(const std::string& path, const TextOptions& options,
                           const Workspace& workspace) {
  if (is_file_of(kStoreFile, path)) {
    LoadedRatings loaded{open_store(path), {}};
    loaded.report = report_of_store(path, options);
    return loaded;
  }
  RatingLog log(workspace);
  LoggedText text;
  workspace.with_affordable_threads(kBytesToLog, [&] { text = log_text(path, options, log); });
  workspace.note_ids(text.id_bytes);
  return {build_store(std::move(log), text.users, text.items), std::move(text.report),
          text.id_bytes};
}

}  // namespace tilemf
