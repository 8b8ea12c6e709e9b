// What `bench` found, and the three ways to show it.
#pragma once

#include <string>
#include <vector>

#include "apps/cli/output/json.h"
#include "core/limits.h"
#include "parallel/train/scaling.h"

namespace tilemf {

struct BenchReport {
  std::string cpu;
  std::string_view isa;
  uint32_t usable_cpus = 0;
  uint64_t ratings = 0;
  SweepPlan plan;
  std::vector<SweepRun> runs;
  std::vector<SimulatedRun> simulation;   // empty for a model that has no block schedule
  uint32_t useful_threads = kMaxThreads;  // the most that these ratings keep busy
};

std::string bench_table(const BenchReport& report);
Json bench_json(const BenchReport& report);
std::string bench_svg(const BenchReport& report);

}  // namespace tilemf
