#include <gtest/gtest.h>
#include <sched.h>

#include "rankbench/common/backend/cuda/peer_obstacles.h"
#include "rankbench/common/backend/host_memory.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/machine/binding.h"
#include "rankbench/common/machine/describe.h"
#include "rankbench/common/machine/memory.h"
#include "rankbench/common/tests/support/fake_root.h"

namespace rankbench {
namespace {

using Strings = std::vector<std::string>;

TEST(Libcuda, IsTheFileThatIsMapped) {
  const auto describe = [](const Strings& files) {
    const FakeRoot root;
    std::string mappings = "7f00-7f01 rw-p 00000000 00:00 0 \n";
    for (const std::string& file : files) {
      mappings += "7f01-7f02 r-xp 00000000 fd:01 77   " + file + '\n';
    }
    root.Write("proc/self/maps", mappings);
    return DescribeLibcuda(root.path());
  };
  const std::string real = "/opt/new driver/libcuda.so.595.45.04";
  const Context expected = {{"libcuda_path", real}, {"libcuda_version", "595.45.04"}};
  EXPECT_EQ(describe({"/lib/libcudart.so.13.0.96", real, "[stack]"}), expected);
  EXPECT_EQ(describe({real + " (deleted)"}), expected);
  EXPECT_EQ(describe({"/wrapper/libcuda.so.1", real, "/wrapper/libcuda.so.1"}), expected);
  EXPECT_EQ(describe({"/wsl/libcuda.so.1.1"}), (Context{{"libcuda_path", "/wsl/libcuda.so.1.1"}}));
  EXPECT_EQ(describe({"/libcuda.so.595/libc.so.6", "/lib/libcudadebugger.so.580.1"}), Context{});
}

TEST(Memory, TheLowestLimitOfAnyControlGroupHolds) {
  const FakeRoot root;
  root.Write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
  EXPECT_EQ(AvailableMemoryBytes(root.path()), 8000 * kKiB);
  root.Write("proc/self/cgroup", "0::/job/step\n");
  root.Write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.Write("sys/fs/cgroup/job/memory.max", "4096000\n");
  EXPECT_EQ(AvailableMemoryBytes(root.path()), 4096000);
  root.Write("proc/self/cgroup", "5:cpu:/\n4:memory:/job\n");
  root.Write("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1024\n");
  EXPECT_EQ(AvailableMemoryBytes(root.path()), 1024);
}

TEST(Memory, TheBudgetCountsWhatIsHeld) {
  HostMemory memory(3 * kMiB);
  {
    const Buffer held = memory.AllocatePageable(2 * kMiB);
    EXPECT_THROW(memory.AllocatePageable(2 * kMiB), OutOfMemory);
  }
  EXPECT_EQ(memory.AllocatePageable(3 * kMiB).bytes().size(), 3 * kMiB);
}

TEST(Machine, AGpuIsSeenWithoutItsDriver) {
  const FakeRoot root;
  root.Write("sys/bus/pci/devices/a/vendor", "0x10de\n");
  root.Write("sys/bus/pci/devices/a/class", "0x060400\n");  // A bridge.
  EXPECT_FALSE(HasNvidiaGpu(root.path()));
  root.Write("sys/bus/pci/devices/a/class", "0x030200\n");
  EXPECT_TRUE(HasNvidiaGpu(root.path()));
}

TEST(Machine, AdaptersHaveTheirDriverAndRate) {
  const FakeRoot root;
  root.Write("sys/class/net/lo/speed", "");
  root.Write("sys/class/net/eth0/speed", "25000\n");
  root.Write("sys/class/net/eth0/device/vendor", "");
  root.Write("drivers/mlx5_core/module/version", "24.10\n");
  std::filesystem::create_symlink(root.path() / "drivers/mlx5_core",
                                  root.path() / "sys/class/net/eth0/device/driver");
  root.Write("sys/class/infiniband/mlx5_0/ports/1/rate", "400 Gb/sec (4X NDR)\n");
  EXPECT_EQ(DescribeMachine(root.path()).at("network_adapters"),
            "eth0 (mlx5_core, 24.10, 25000 Mb/s), mlx5_0 (400 Gb/sec (4X NDR))");
}

TEST(Machine, TheUsersNcclConfWins) {
  const FakeRoot root;
  root.Write("etc/nccl.conf", "NCCL_ALGO=Ring\r\n# NCCL_NET=IB\nNCCL_PROTO=LL\nNCCL_COMM_ID=a:1\n");
  root.Write("mine.conf", "NCCL_PROTO=Simple");
  setenv("NCCL_CONF_FILE", (root.path() / "mine.conf").c_str(), 1);
  EXPECT_EQ(DescribeNcclConf(root.path()),
            (Context{{"nccl_conf.NCCL_ALGO", "Ring"}, {"nccl_conf.NCCL_PROTO", "Simple"}}));
  unsetenv("NCCL_CONF_FILE");
}

TEST(Binding, GoesNearTheDeviceUnlessTheUserHasChosen) {
  const Binding unbound = BindNear("");
  if (unbound.chosen_by != "nobody" || unbound.allowed_cpus < 2) GTEST_SKIP() << "needs two CPUs";
  cpu_set_t before;
  ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
  const int cpu = sched_getcpu();

  EXPECT_TRUE(BindNear("100000").far);
  const int ranks = unbound.allowed_cpus;
  const Binding crowded = BindNear(std::to_string(cpu), {.on_host = ranks, .near = 2});
  EXPECT_TRUE(crowded.crowded);
  EXPECT_EQ(std::pair(crowded.chosen_by, crowded.cpus), std::pair(unbound.chosen_by, unbound.cpus));
  const Binding bound = BindNear(std::to_string(cpu), {.on_host = ranks, .near = 1});
  EXPECT_EQ(bound.chosen_by, "rankbench");
  EXPECT_EQ(bound.cpus, std::to_string(cpu));
  EXPECT_FALSE(bound.far);

  const Binding kept = BindNear(std::to_string(cpu + 1));
  EXPECT_EQ(kept.chosen_by, "user");
  EXPECT_EQ(kept.cpus, bound.cpus);
  EXPECT_TRUE(kept.far);
  ASSERT_EQ(sched_setaffinity(0, sizeof before, &before), 0);
}

TEST(Binding, ALopsidedCpusetIsNoFairShare) {
  const CpuUsers two_sockets = {.on_host = 8, .near = 4};
  EXPECT_FALSE(IsFairShare(4, 64, two_sockets));
  EXPECT_FALSE(IsFairShare(4, 16, two_sockets));
  EXPECT_FALSE(IsFairShare(16, 128, two_sockets));
  EXPECT_TRUE(IsFairShare(60, 64, two_sockets));
  EXPECT_TRUE(IsFairShare(31, 63, two_sockets));
  EXPECT_TRUE(IsFairShare(4, 8, two_sockets));
  EXPECT_TRUE(IsFairShare(16, 32, {.on_host = 4, .near = 4}));  // All GPUs hang on one socket.
  EXPECT_TRUE(IsFairShare(16, 128, {}));                        // One of eight NUMA nodes.
}

TEST(Binding, TheLowestCpuQuotaOfAnyControlGroupHolds) {
  const FakeRoot root;
  root.Write("proc/self/cgroup", "0::/job/step\n");
  root.Write("sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  EXPECT_EQ(CpuQuota(root.path()), std::nullopt);
  root.Write("sys/fs/cgroup/cpu.max", "800000 100000\n");
  root.Write("sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(CpuQuota(root.path()), 2.5);
  root.Write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n");
  root.Write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000\n");
  root.Write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(CpuQuota(root.path()), std::nullopt);
  root.Write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "25000\n");
  EXPECT_EQ(CpuQuota(root.path()), 0.5);
}

TEST(GpuSharing, GoesByUuid) {
  EXPECT_EQ(RanksSharingGpu(Strings{"a", "b", "c"}), std::vector<int>());
  EXPECT_EQ(RanksSharingGpu(Strings{"a", "b", "c", "b"}), (std::vector{1, 3}));
}

}  // namespace
}  // namespace rankbench
