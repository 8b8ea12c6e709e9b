#include "parallel/runtime/budget.h"

#include "tests/support/files.h"

namespace tilemf {
namespace {

class Quota : public test::FolderTest {
 protected:
  void put(const std::string& name, std::string_view text) const {
    std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
    write(name, text);
  }
  uint32_t cpus() const { return cpus_within_quota(64, path("")); }
};

TEST_F(Quota, NoCgroupLeavesEveryCpu) { EXPECT_EQ(cpus(), 64); }

TEST_F(Quota, V2RoundsUp) {
  put("proc/self/cgroup", "0::/job\n");
  put("sys/fs/cgroup/job/cpu.max", "max 100000\n");
  EXPECT_EQ(cpus(), 64);
  put("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpus(), 3);
  put("sys/fs/cgroup/job/cpu.max", "1000 100000\n");
  EXPECT_EQ(cpus(), 1);
  put("sys/fs/cgroup/job/cpu.max", "99000000 100000\n");
  EXPECT_EQ(cpus(), 64);
}

TEST_F(Quota, AParentsQuotaBinds) {
  put("proc/self/cgroup", "0::/pod/job\n");
  put("sys/fs/cgroup/pod/job/cpu.max", "800000 100000\n");
  put("sys/fs/cgroup/pod/cpu.max", "200000 100000\n");
  EXPECT_EQ(cpus(), 2);
}

TEST_F(Quota, V1InAContainerThatSeesOnlyItsOwnGroup) {
  put("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpus(), 64);
  put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
  EXPECT_EQ(cpus(), 4);
}

TEST_F(Quota, MemoryIsWhatTheTightestLimitLeaves) {
  const auto memory = [&] { return memory_within_limits(path("")); };
  put("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
  put("proc/self/cgroup", "4:memory:/job\n0::/pod/job\n");
  put("sys/fs/cgroup/pod/job/memory.max", "max\n");
  put("proc/self/limits", "Max data size   unlimited   unlimited   bytes\n");
  put("proc/self/status", "VmSize:\t 500 kB\nVmData:\t 100 kB\n");
  EXPECT_EQ(memory(), 8'192'000);
  put("sys/fs/cgroup/pod/memory.max", "7000000\n");
  put("sys/fs/cgroup/pod/memory.stat", "anon_thp 5\nanon 1000000\nfile 6000000\n");
  EXPECT_EQ(memory(), 6'000'000);
  put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000000\n");
  put("sys/fs/cgroup/memory/job/memory.stat", "rss 1\ntotal_rss 1000000\n");
  EXPECT_EQ(memory(), 4'000'000);
  put("proc/self/limits", "Max data size   1102400   unlimited   bytes\n");
  EXPECT_EQ(memory(), 1'000'000);
  put("proc/self/limits", "Max address space   1000   1000   bytes\n");
  EXPECT_EQ(memory(), 0);
}

TEST_F(Quota, AV1LimitOnAHiddenParentBinds) {
  put("proc/self/cgroup", "4:memory:/pod/job\n");
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  put("sys/fs/cgroup/memory/memory.stat", "hierarchical_memory_limit 5000\ntotal_rss 1000\n");
  EXPECT_EQ(memory_within_limits(path("")), 4000);
}

TEST_F(Quota, TheV2ThrottleBinds) {
  put("proc/self/cgroup", "0::/job\n");
  put("sys/fs/cgroup/job/memory.max", "9000\n");
  put("sys/fs/cgroup/job/memory.high", "max\n");
  EXPECT_EQ(memory_within_limits(path("")), 9000);
  put("sys/fs/cgroup/job/memory.high", "5000\n");
  EXPECT_EQ(memory_within_limits(path("")), 5000);
}

TEST_F(Quota, FilesInATmpfsAreNotFreeMemory) {
  put("proc/self/cgroup", "4:memory:/\n0::/\n");
  put("sys/fs/cgroup/memory.max", "9000\n");
  put("sys/fs/cgroup/memory.stat", "anon 1000\nfile 7000\nshmem 2000\nshmem_thp 0\n");
  EXPECT_EQ(memory_within_limits(path("")), 6000);
  put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9000\n");
  put("sys/fs/cgroup/memory/memory.stat", "shmem 1\ntotal_rss 1000\ntotal_shmem 3000\n");
  EXPECT_EQ(memory_within_limits(path("")), 5000);
}

TEST_F(Quota, ThreadsLeaveMostOfAProcesssLimitsToTheWork) {
  const auto threads = [&] { return threads_within_limits(64, path("")); };
  EXPECT_EQ(threads(), 64);
  put("proc/self/status", "VmSize:\t 65536 kB\nVmData:\t 16384 kB\n");
  put("proc/self/limits", "Max data size   285212672   unlimited   bytes\n");
  EXPECT_EQ(threads(), 1 + 16);
  put("proc/self/limits", "Max address space   2147483648   unlimited   bytes\n");
  EXPECT_EQ(threads(), 1 + 7);
  put("proc/self/limits", "Max address space   1000   unlimited   bytes\n");
  EXPECT_EQ(threads(), 1);
}

CpuSet cpus_from(size_t first, size_t count) { return ~(~CpuSet() << count) << first; }

TEST(CpuShare, FollowsTheAffinityMasks) {
  const CpuSet sixteen = cpus_from(32, 16);
  EXPECT_EQ(share_of_cpus(sixteen, std::vector(4, sixteen)), 4);
  EXPECT_EQ(share_of_cpus(sixteen, std::vector(20, sixteen)), 1);
  EXPECT_EQ(share_of_cpus(cpus_from(0, 18), std::vector(3, cpus_from(0, 18))), 6);
  // Two processes on one socket, and one on the other.
  const std::vector sockets{cpus_from(0, 64), cpus_from(0, 64), cpus_from(2000, 64)};
  EXPECT_EQ(share_of_cpus(sockets[0], sockets), 32);
  EXPECT_EQ(share_of_cpus(sockets[2], sockets), 64);
}

}  // namespace
}  // namespace tilemf
