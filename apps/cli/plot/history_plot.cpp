#include "apps/cli/plot/history_plot.h"

#include "apps/cli/plot/chart.h"
#include "apps/library/program/support.h"

namespace tilemf {

void plot_history(const RunReport& run, const std::string& path) {
  const std::string label(run.outcome.scores.train.front().metric.label());
  Chart chart{
      "Error by epoch", "epoch", label, ChartScale::kTight, {{"training", {}}, {"validation", {}}}};
  double epoch = 0;
  for (const Scores& scores : run.history) {
    chart.lines[0].points.push_back({++epoch, scores.train.front().value});
    if (!scores.valid.empty()) chart.lines[1].points.push_back({epoch, scores.valid.front().value});
  }
  if (chart.lines[1].points.empty()) chart.lines.pop_back();

  OutputFile file(path);
  file.write(to_svg({&chart, 1},
                    fmt::format("{}, rank {}, on {}", name_of(*run.settings.model),
                                *run.settings.rank, counted(run.data.stats.ratings, "rating"))));
  file.publish();
}

}  // namespace tilemf
