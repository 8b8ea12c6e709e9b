#include "apps/cli/flags/input.h"

#include "apps/cli/output/console.h"
#include "apps/support/spilling.h"
#include "io/store/load_ratings.h"

namespace tilemf {

void InputFlags::declare(Flags& flags) {
  flags.group("Input");
  flags.option("--columns", "USER,ITEM,RATING[,TIME]", text.columns,
               "Header names, or column numbers from 1 [by the header, or 1,2,3,4]");
  flags.option("--delimiter", "TEXT", text.delimiter,
               "tab, space, or punctuation such as ';' or '::' [found in the file]");
  flags.option("--encoding", "NAME", text.encoding,
               "Text encoding, such as latin1 [by the byte-order mark, or UTF-8]");
  flags.toggle("--skip-bad-lines", text.skip_bad_lines, "Count bad lines and go on");
}

Store InputFlags::load(const std::string& path) const {
  LoadedRatings loaded = load_ratings(path, text, default_workspace());
  log_reading(path, loaded.report, describe(loaded.store));
  return std::move(loaded.store);
}

void log_reading(const std::string& path, const TextReport& report, std::string_view contents) {
  log_info(fmt::format("Read {}: {}", path == "-" ? "standard input" : path, report.layout));
  log_info(fmt::format("  {}", contents));
  for (const std::string& warning : report.warnings) log_warning(spelled(Message(warning)));
}

std::string describe(const RatingStats& stats, uint32_t users, uint32_t items) {
  return fmt::format("{} from {} to {} (mean {:.4g}), {}, {}, {}", counted(stats.ratings, "rating"),
                     stats.min, stats.max, stats.mean, counted(users, "user"),
                     counted(items, "item"),
                     stats.duplicates == 0 ? "no duplicates"
                                           : counted(stats.duplicates, "duplicate") + " dropped");
}

std::string describe(const Ratings& ratings) {
  return describe(ratings.stats, ratings.users.rows(), ratings.items.rows());
}

}  // namespace tilemf
