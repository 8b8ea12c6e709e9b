#include "parallel/runtime/budget.h"

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>

#include <tbb/info.h>

namespace tilemf {

namespace fs = std::filesystem;

namespace {

// The number that follows `label` at the start of a line. "max" and "unlimited" give nothing.
std::optional<uint64_t> number_after(std::string_view label, const fs::path& file) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(label)) continue;
    uint64_t number = 0;
    if (std::istringstream(line.substr(label.size())) >> number) {
      return line.ends_with(" kB") ? number * 1024 : number;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<fs::path> cgroup_folders(std::string_view controller, const fs::path& root) {
  const fs::path mount = root / "sys/fs/cgroup";
  std::vector<fs::path> folders;
  std::ifstream memberships(root / "proc/self/cgroup");
  // A line is "number:controllers:path", with no controllers under v2.
  for (std::string number, controllers, path; std::getline(memberships, number, ':') &&
                                              std::getline(memberships, controllers, ':') &&
                                              std::getline(memberships, path);) {
    const bool listed =
        (',' + controllers + ',').find(',' + std::string(controller) + ',') != std::string::npos;
    if (!controllers.empty() && !listed) continue;
    // A container may see its own cgroup at the top, and the path's folders not at all.
    fs::path folder = listed ? mount / controller : mount;
    folders.push_back(folder);
    for (const fs::path& part : fs::path(path).relative_path()) folders.push_back(folder /= part);
  }
  return folders;
}

uint32_t cpus_within_quota(uint32_t visible, const fs::path& root) {
  int64_t cpus = visible;
  for (const fs::path& folder : cgroup_folders("cpu", root)) {
    // Without a quota, v2 says "max", which reads as 0, and v1 says -1.
    int64_t quota = 0;
    int64_t period = 0;
    std::ifstream(folder / "cpu.max") >> quota >> period;
    std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
    std::ifstream(folder / "cpu.cfs_period_us") >> period;
    if (quota > 0 && period > 0) cpus = std::min(cpus, (quota - 1) / period + 1);
  }
  return static_cast<uint32_t>(cpus);
}

uint64_t memory_within_limits(const fs::path& root) {
  uint64_t bytes = number_after("MemAvailable:", root / "proc/meminfo").value_or(UINT64_MAX);
  const auto cap = [&](std::optional<uint64_t> limit, std::optional<uint64_t> used) {
    if (limit) bytes = std::min(bytes, *limit - std::min(*limit, used.value_or(0)));
  };
  for (const fs::path& folder : cgroup_folders("memory", root)) {
    const fs::path stat = folder / "memory.stat";
    // Cached files count against a cgroup too, but the kernel takes those back, unless they are in
    // a tmpfs. Each figure has one name under v1 and another under v2.
    const auto figure = [&](std::string_view v1, std::string_view v2) {
      return number_after(v1, stat).value_or(number_after(v2, stat).value_or(0));
    };
    const uint64_t used = figure("total_rss ", "anon ") + figure("total_shmem ", "shmem ");
    // Above memory.high a process is not killed, but throttled until it all but stands still.
    for (const char* limit : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      cap(number_after("", folder / limit), used);
    }
    // v1 also tells the tightest limit of the parents, which a container cannot see.
    cap(number_after("hierarchical_memory_limit ", stat), used);
  }
  const fs::path limits = root / "proc/self/limits";
  const fs::path status = root / "proc/self/status";
  cap(number_after("Max address space", limits), number_after("VmSize:", status));
  cap(number_after("Max data size", limits), number_after("VmData:", status));
  return bytes;
}

uint64_t usable_memory() { return memory_within_limits("/"); }

uint32_t usable_cpus() {
  return cpus_within_quota(static_cast<uint32_t>(tbb::info::default_concurrency()), "/");
}

}  // namespace tilemf
