#include "apps/cli/output/bench_report.h"

#include <fmt/format.h>

#include "apps/cli/output/console.h"
#include "apps/cli/plot/chart.h"

namespace tilemf {
namespace {

std::string describe_machine(const BenchReport& report) {
  return fmt::format("tilemf {} on {}, {}, {}", version(), report.cpu, name_of(report.isa),
                     counted(report.usable_cpus, "usable CPU"));
}

std::string describe_plan(const BenchReport& report) {
  const Settings& settings = report.plan.settings.front();
  return fmt::format("{} on {}, {}, median of {}", name_of(settings.model),
                     counted(report.ratings, "rating"), counted(settings.epochs, "epoch"),
                     counted(report.plan.repeats, "run"));
}

// Past the threads that the ratings keep busy, a difference is noise.
ThreadAdvice advice_of(const BenchReport& report) {
  return advise_threads(report.runs, std::min(report.usable_cpus, report.useful_threads));
}

std::optional<std::string_view> scheduler_of(const MeasuredRun& run, const BenchReport& report) {
  if (!report.has_schedule) return std::nullopt;
  return name_of(run.settings.scheduler);
}

std::string reason_for(const ThreadAdvice& advice, const BenchReport& report) {
  const std::vector<uint32_t>& threads = report.plan.threads;
  if (advice.threads > report.usable_cpus) {
    return fmt::format("the fewest that were measured, but more than the {}",
                       counted(report.usable_cpus, "usable CPU"));
  }
  if (threads.size() == 1) return "the only count that was measured";
  if (advice.threads >= report.useful_threads) {
    return fmt::format("these ratings keep only {} busy", counted(report.useful_threads, "thread"));
  }
  if (advice.fastest != advice.threads) {
    return fmt::format("{} were faster by less than {:.0f}%", counted(advice.fastest, "thread"),
                       100 * (kWorthMoreThreads - 1));
  }
  if (advice.threads == threads.back()) return "the fastest count, and the most that were measured";
  return "the fastest count within the usable CPUs";
}

std::string measured_table(const BenchReport& report) {
  const std::optional<double>& target = report.plan.target_rmse;
  std::string text =
      "rank  scheduler  threads  M updates/s      (min to max)  speed-up  efficiency  valid RMSE";
  if (target) text += fmt::format("  {:>12}", fmt::format("s to {}", *target));
  text += '\n';
  for (const MeasuredRun& run : report.runs) {
    const Spread& rate = run.updates_per_second;
    text += fmt::format("{:4}  {:9}  {:7}{} {:11.1f}{:>18}  {:8.2f}  {:9.0f}%  {:10.4f}",
                        run.settings.rank, scheduler_of(run, report).value_or("-"), run.threads,
                        run.threads > report.usable_cpus ? '*' : ' ', rate.median / 1e6,
                        fmt::format("({:.1f} to {:.1f})", rate.min / 1e6, rate.max / 1e6),
                        run.speedup, 100 * run.efficiency, run.valid_rmse);
    if (run.seconds_to_target) text += fmt::format("  {:12.3f}", *run.seconds_to_target);
    if (target && !run.seconds_to_target) text += "   not reached";
    text += '\n';
  }
  if (report.plan.threads.back() > report.usable_cpus) text += "* more threads than usable CPUs\n";
  if (const uint32_t fewest = report.plan.threads.front(); fewest > 1) {
    text += fmt::format("Speed-up and efficiency compare with {} threads.\n", fewest);
  }
  return text;
}

std::string simulated_table(const BenchReport& report) {
  if (report.simulation.empty()) return "";
  std::string threads = "threads   ";
  std::string speedups = "speed-up  ";
  std::string efficiencies = "efficiency";
  for (const SimulatedRun& run : report.simulation) {
    threads += fmt::format("{:7}", run.threads);
    speedups += fmt::format("{:7.1f}", run.speedup);
    efficiencies += fmt::format("{:6.0f}%", 100 * run.efficiency());
  }
  return fmt::format(
      "Simulation: the most that the dsgd schedule allows on these blocks, if memory keeps up\n"
      "{}\n{}\n{}\nTraining on these ratings uses at most {}.\n\n",
      threads, speedups, efficiencies, counted(report.useful_threads, "thread"));
}

}  // namespace

std::string bench_table(const BenchReport& report) {
  const ThreadAdvice advice = advice_of(report);
  return fmt::format("{}\n{}\n\n{}\n{}Recommended: --threads {} ({})\n", describe_machine(report),
                     describe_plan(report), measured_table(report), simulated_table(report),
                     advice.threads, reason_for(advice, report));
}

Json bench_json(const BenchReport& report) {
  const ThreadAdvice advice = advice_of(report);
  Json json = {{"machine",
                {{"cpu", report.cpu},
                 {"isa", name_of(report.isa)},
                 {"usable_cpus", report.usable_cpus},
                 {"version", version()}}},
               {"model", name_of(report.plan.settings.front().model)},
               {"ratings", report.ratings},
               {"epochs", report.plan.settings.front().epochs},
               {"repeats", report.plan.repeats},
               {"useful_threads", report.useful_threads},
               {"recommended_threads", advice.threads},
               {"reason", reason_for(advice, report)},
               {"runs", Json::array()},
               {"simulation", Json::array()}};
  for (const MeasuredRun& run : report.runs) {
    json["runs"].push_back({{"threads", run.threads},
                            {"rank", run.settings.rank},
                            {"scheduler", or_null(scheduler_of(run, report))},
                            {"updates_per_second", run.updates_per_second.median},
                            {"updates_per_second_min", run.updates_per_second.min},
                            {"updates_per_second_max", run.updates_per_second.max},
                            {"speedup", run.speedup},
                            {"efficiency", run.efficiency},
                            {"valid_rmse", run.valid_rmse},
                            {"seconds_to_target", or_null(run.seconds_to_target)},
                            {"oversubscribed", run.threads > report.usable_cpus}});
  }
  for (const SimulatedRun& run : report.simulation) {
    json["simulation"].push_back(
        {{"threads", run.threads}, {"speedup", run.speedup}, {"efficiency", run.efficiency()}});
  }
  return json;
}

std::string bench_svg(const BenchReport& report) {
  std::vector<Chart> charts = {
      {"Measured throughput", "threads", "million updates a second", ChartScale::kFromZero, {}}};
  for (const MeasuredRun& run : report.runs) {
    std::vector<ChartLine>& lines = charts[0].lines;
    if (run.threads == report.plan.threads.front()) {
      lines.push_back({fmt::format("rank {}, {}", run.settings.rank,
                                   scheduler_of(run, report).value_or(name_of(run.settings.model))),
                       {}});
    }
    lines.back().points.push_back({1.0 * run.threads, run.updates_per_second.median / 1e6});
  }
  if (!report.simulation.empty()) {
    ChartLine allowed{"allowed by the dsgd schedule", {}};
    ChartLine ideal{"ideal", {}, true};
    for (const SimulatedRun& run : report.simulation) {
      allowed.points.push_back({1.0 * run.threads, run.speedup});
      ideal.points.push_back({1.0 * run.threads, 1.0 * run.threads});
    }
    charts.push_back(
        {"Simulated scaling", "threads", "speed-up", ChartScale::kDoubling, {allowed, ideal}});
  }
  if (report.plan.threads.back() > report.usable_cpus) {
    charts[0].title += fmt::format(" (oversubscribed above {})", report.usable_cpus);
  }
  return to_svg(charts, describe_machine(report) + "; " + describe_plan(report));
}

}  // namespace tilemf
