// The parts of the CUDA backend that need no GPU.

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "rankbench/common/backend/cuda/nccl_log.h"
#include "rankbench/common/backend/cuda/peer_obstacles.h"
#include "rankbench/common/backend/graph_memory.h"
#include "rankbench/common/backend/host/host_device.h"
#include "rankbench/common/base/temporary_folder.h"
#include "rankbench/common/machine/describe.h"

namespace rankbench {
namespace {

// Stands in for NCCL's logger, which reads its variables only when it is told to.
class NcclLogTest : public testing::Test {
 protected:
  void SetUp() override {
    TearDown();
    setenv("NCCL_CONF_FILE", conf.c_str(), 1);
  }

  void TearDown() override {
    for (const char* name :
         {"NCCL_CONF_FILE", "NCCL_DEBUG", "NCCL_DEBUG_FILE", "NCCL_DEBUG_SUBSYS"}) {
      unsetenv(name);
    }
    subsystems.clear();
  }

  static void Reopen() { subsystems = NcclSetting("NCCL_DEBUG_SUBSYS"); }

  static void Log(const std::string& message) {
    std::ofstream(NcclSetting("NCCL_DEBUG_FILE"), std::ios::app)
        << "node:7:7 [0] NCCL " << message << '\n';
  }

  static void LogTuning(const std::string& message) {
    if (subsystems.ends_with("TUNING")) Log("INFO " + message);
  }

  static inline std::string subsystems;
  TemporaryFolder folder;
  std::filesystem::path conf = folder.path() / "nccl.conf";
};

TEST_F(NcclLogTest, NamesTheNetworkTheTransportsAndGpuDirect) {
  NcclLog log(Reopen);
  EXPECT_EQ(log.Describe(), Context());
  Log("INFO Using network AWS Libfabric");
  Log("INFO Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM/read");
  EXPECT_EQ(log.Describe(),
            (Context{{"nccl_network", "AWS Libfabric"}, {"nccl_transports", "P2P/CUMEM"}}));
  Log("INFO Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0");
  EXPECT_EQ(log.Describe().at("nccl_gpudirect"), "off");
  Log("INFO Channel 00/0 : 8[0] -> 0[0] [receive] via NET/IB/0/GDRDMA/Shared");
  log.ChoiceFor([] { Log("INFO NVLS comm 0x1 headRank 0"); });
  EXPECT_EQ(log.Describe().at("nccl_gpudirect"), "on");
  EXPECT_EQ(log.Describe().at("nccl_transports"), "NET/IB,NVLS,P2P/CUMEM");
}

TEST_F(NcclLogTest, HasChoicesLoggedOnlyWhileItAsks) {
  NcclLog log(Reopen);
  const auto choice_in = [&](const std::string& line) {
    return log.ChoiceFor([&] { LogTuning(line); });
  };
  EXPECT_EQ(choice_in("AllReduce: 4096 Bytes -> Algo RING proto SIMPLE channel{Lo..Hi}={2..17}"),
            (Choice{Choice::Engine::kRegularKernel, "Ring/Simple", 16}));
  EXPECT_EQ(subsystems, "INIT");
  EXPECT_EQ(
      choice_in("AllGather [Symmetric]: 8 Bytes -> Kernel AllGather_LL nchannels 3 nthreads 512"),
      (Choice{Choice::Engine::kSymmetricKernel, "Symmetric/AllGather_LL", 3}));
  EXPECT_EQ(choice_in("Gather [Copy Engine]: 8 Bytes -> cudaMemcpy"),
            (Choice{Choice::Engine::kCopyEngines, "CopyEngine", 0}));
  EXPECT_EQ(choice_in("something else"), std::nullopt);
  EXPECT_THROW(log.ChoiceFor([] { throw std::runtime_error("no"); }), std::runtime_error);
  EXPECT_EQ(subsystems, "INIT");
}

TEST_F(NcclLogTest, SeesSocketsAndStillGivesTheUserTheWholeLog) {
  std::ofstream(conf) << "#NCCL_DEBUG=WARN\nNCCL_DEBUG=info\n";
  testing::internal::CaptureStdout();
  {
    NcclLog log(Reopen);
    Log("INFO Using network Socket");
    EXPECT_EQ(log.Describe().at("nccl_network"), "Socket");
    EXPECT_EQ(log.ChoiceFor([] {}), std::nullopt);
    EXPECT_EQ(std::getenv("NCCL_DEBUG_SUBSYS"), nullptr);
    Log("INFO Destroy COMPLETE");
  }
  EXPECT_EQ(
      testing::internal::GetCapturedStdout(),
      "node:7:7 [0] NCCL INFO Using network Socket\nnode:7:7 [0] NCCL INFO Destroy COMPLETE\n");
}

TEST_F(NcclLogTest, TheUsersFileGetsWhatItsLevelAsksFor) {
  const std::string noise(100'000, 'x');  // More than a pipe holds.
  for (const auto& [level, lines] : {std::pair("INFO", 3), {"WARN", 1}, {"", 0}}) {
    setenv("NCCL_DEBUG", level, 1);
    setenv("NCCL_DEBUG_FILE", (folder.path() / level).concat("100%%.%p").c_str(), 1);
    NcclLog log(Reopen);
    Log("INFO " + noise);
    Log("WARN no device found");
    Log("INFO Using network Socket");
    EXPECT_EQ(log.Describe().at("nccl_network"), "Socket");
    std::ifstream file((folder.path() / level).concat("100%." + std::to_string(getpid())));
    EXPECT_EQ(std::count(std::istreambuf_iterator<char>(file), {}, '\n'), lines) << level;
  }
}

TEST_F(NcclLogTest, TheUsersSubsystemsGainTheOneThatNamesTheNetwork) {
  setenv("NCCL_DEBUG", "INFO", 1);
  for (const auto& [chosen, used] : {std::pair("NET", "NET,INIT"), {"^init,COLL", "^COLL"}}) {
    setenv("NCCL_DEBUG_SUBSYS", chosen, 1);
    unsetenv("NCCL_DEBUG_FILE");
    const NcclLog log(Reopen);
    EXPECT_EQ(NcclSetting("NCCL_DEBUG_SUBSYS"), used);
  }
}

TEST_F(NcclLogTest, PassesOnTheWarningsThatTheConfigurationFileAsksFor) {
  std::ofstream(conf) << "NCCL_DEBUG=WARN\n";
  testing::internal::CaptureStderr();
  {
    const NcclLog log(nullptr);
    Log("INFO quiet");
    Log("WARN loud");
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "node:7:7 [0] NCCL WARN loud\n");
}

TEST(PeerObstacles, AGpuThatCannotBeOpenedIsConfined) {
  const TemporaryFolder root;
  const std::filesystem::path about = root.path() / "proc/driver/nvidia/gpus/0000:2a:00.0";
  std::filesystem::create_directories(about);
  std::filesystem::create_directories(root.path() / "dev");
  std::ofstream(about / "information") << "Model: \t H100\nDevice Minor: \t 3\n";
  EXPECT_EQ(DeviceFileOf("0000:2a:00.0", root.path()), "");
  std::ofstream(root.path() / "dev/nvidia3").put(0);

  const PeerGpu own{0, "GPU-a", "0000:18:00.0"};
  const PeerGpu peer{1, "GPU-b", "0000:2a:00.0", DeviceFileOf("0000:2a:00.0", root.path())};
  EXPECT_EQ(FindObstacle(own, peer, {}), "");
  ASSERT_TRUE(std::filesystem::remove(peer.device_file));
  EXPECT_NE(FindObstacle(own, peer, {}).find("--gpus-per-node"), std::string::npos);
  EXPECT_EQ(FindObstacle(own, peer, {.peer_to_peer = false}), "");
}

TEST(PeerObstacles, TwoUuidsAtOneAddressAreMigSlices) {
  const PeerGpu own{0, "GPU-a", "0000:18:00.0"};
  const PeerGpu slice{1, "GPU-b", own.pci_address};
  EXPECT_EQ(FindObstacle(own, own, {}), "");
  EXPECT_TRUE(
      FindObstacle(own, slice, {.peer_to_peer = false}).starts_with("ranks 0 and 1 have MIG"));
  EXPECT_NE(FindObstacle(own, slice, {.takes_slices = true}), "");
  EXPECT_EQ(FindObstacle(own, slice, {.peer_to_peer = false, .takes_slices = true}), "");
}

TEST(GraphMemory, IsUsedAgainAndFreedOnlyWithItsOwner) {
  struct CountingDevice : HostDevice {
    Buffer Allocate(Memory /*kind*/, std::size_t bytes) override {
      held += bytes;
      return {Lease(std::malloc(bytes),
                    [this, bytes](void* memory) {
                      held -= bytes;
                      std::free(memory);
                    }),
              bytes};
    }
    std::size_t held = 0;
  } device;
  {
    GraphMemory memory;
    const std::byte* address =
        memory.AllocateForGraphs(device, Memory::kDevice, 1000).bytes().data();
    EXPECT_EQ(device.held, 1024);
    const Buffer again = memory.AllocateForGraphs(device, Memory::kDevice, 600);
    EXPECT_EQ(again.bytes().data(), address);
    EXPECT_EQ(again.bytes().size(), 600);
    EXPECT_NE(memory.AllocateForGraphs(device, Memory::kDevice, 600).bytes().data(), address);
    memory.AllocateForGraphs(device, Memory::kRegistrable, 600);
    EXPECT_EQ(device.held, 3 * 1024);
  }
  EXPECT_EQ(device.held, 0);
}

}  // namespace
}  // namespace rankbench
