#include "apps/cli/output/result_table.h"

#include <unistd.h>

#include "apps/cli/output/console.h"

namespace tilemf {
namespace {

TableStyle style_for(bool json, bool to_file) {
  if (json) return TableStyle::kJson;
  return !to_file && isatty(STDOUT_FILENO) != 0 ? TableStyle::kTerminalCsv
                                                : TableStyle::kGuardedCsv;
}

}  // namespace

void ResultTable::declare(Flags& flags, std::string& path) {
  flags.output("-o,--output", "FILE", path, "Where to write the rows [standard output]");
}

ResultTable::ResultTable(const std::vector<std::string_view>& columns, bool json,
                         const std::string& path)
    : json_(json),
      path_(path),
      table_(columns, style_for(json, !path.empty()),
             [this](std::string_view text) { file_ ? file_->write(text) : print(text); }) {
  if (!path.empty()) file_.emplace(path);
}

void ResultTable::finish(const std::map<std::string_view, uint64_t>& settings) {
  table_.finish(settings);
  if (!file_) return;
  check_mapped_files();
  file_->publish();
  log_info(fmt::format("Saved {} in {}", counted(table_.rows(), "row"), path_));
  if (!json_) return;
  Json summary{{"output", path_}, {"written", table_.rows()}};
  for (const auto& [key, value] : settings) summary[std::string(key)] = value;
  print_json(summary);
}

}  // namespace tilemf
