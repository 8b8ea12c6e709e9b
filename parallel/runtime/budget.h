// How much of the machine this process may really use.
#pragma once

#include <bitset>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <vector>

namespace tilemf {

// The CPUs in the affinity mask, capped by the cgroup's quota.
uint32_t usable_cpus();

// `visible`, capped by the tightest CPU quota of this process's cgroups, v1 or v2, rounded up.
// `root` is "/", or a test's stand-in for it.
uint32_t cpus_within_quota(uint32_t visible, const std::filesystem::path& root);

using CpuSet = std::bitset<8192>;  // as many as Linux supports

// This process's affinity mask.
CpuSet allowed_cpus();

// How many CPUs fall to a process, if each CPU is shared equally among those that may use it. At
// least one. `machine` has the masks of all that share the machine, `own` included.
uint32_t share_of_cpus(const CpuSet& own, std::span<const CpuSet> machine);

// `wanted`, or fewer if their stacks and heaps would crowd the work out of this process's limits on
// data and address space. At least one.
uint32_t threads_within_limits(uint32_t wanted, const std::filesystem::path& root);

// The bytes that this process can still allocate and use without swapping.
uint64_t usable_memory();

// The least of what the machine has available, and of what the limits of this process's cgroups and
// its own limits on address space and data still leave.
uint64_t memory_within_limits(const std::filesystem::path& root);

// The folders whose limits bind this process for a controller such as "cpu": its own cgroup and
// each one above it, in the v2 hierarchy and in the controller's v1 hierarchy.
std::vector<std::filesystem::path> cgroup_folders(std::string_view controller,
                                                  const std::filesystem::path& root);

}  // namespace tilemf
