#include "apps/cli/plot/history_plot.h"

#include <fmt/format.h>

#include "apps/cli/output/console.h"
#include "apps/cli/plot/chart.h"
#include "io/file/output_file.h"

namespace tilemf {

void plot_history(const RunSummary& run, const std::string& path) {
  Chart chart{"Error by epoch",
              "epoch",
              "RMSE",
              ChartScale::kTight,
              {{"training", {}}, {"validation", {}}}};
  double epoch = 0;
  for (const EpochErrors& errors : run.history) {
    chart.lines[0].points.push_back({++epoch, errors.train_rmse});
    if (errors.valid_rmse) chart.lines[1].points.push_back({epoch, *errors.valid_rmse});
  }
  if (chart.lines[1].points.empty()) chart.lines.pop_back();

  OutputFile file(path);
  file.write(
      to_svg({&chart, 1}, fmt::format("{}, rank {}, on {}", name_of(run.settings.model),
                                      run.settings.rank, counted(run.stats.ratings, "rating"))));
  file.publish();
}

}  // namespace tilemf
