// The real monitor on a stand-in for NVML, up to the verdict that its findings give.

#include "rankbench/common/backend/gpu_monitor.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/common/backend/cost.h"
#include "rankbench/common/judge/verdict.h"
#include "rankbench/common/tests/support/fake_root.h"
#include "rankbench/common/tests/support/stand_in_nvml.h"

namespace rankbench {
namespace {

// Once the stand-in is loaded, it answers to the real library's name.
void* FindInStandIn(const char* name) {
  static void* const library = dlopen(RANKBENCH_STAND_IN_NVML, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return dlsym(library, name);
}

class StandInNvml : public testing::Test {
 protected:
  StandInNvml() { gpu = {}; }

  // Puts the GPU behind a root port and a switch whose links have these speeds, from the top down.
  void AddBridges(const std::vector<std::pair<const char*, const char*>>& links) {
    std::filesystem::path folder = "sys/devices/pci0000:00";
    for (int bus = 0; const auto& [speed, width] : links) {
      folder /= "0000:0" + std::to_string(bus++) + ":00.0";
      root.Write(folder / "max_link_speed", speed);
      root.Write(folder / "max_link_width", width);
    }
    root.Write(folder / facts.pci_address / "max_link_width", "16");
    const std::filesystem::path devices = root.path() / "sys/bus/pci/devices";
    std::filesystem::remove_all(devices);
    std::filesystem::create_directories(devices);
    std::filesystem::create_symlink(root.path() / folder / facts.pci_address,
                                    devices / facts.pci_address);
  }

  void Start() { monitor = OpenGpuMonitor(facts); }

  // Each finding after one more sample, behind what it makes of the host.
  std::string Verdict() {
    if (!monitor) Start();
    monitor->Sample();
    const std::vector<std::string> hosts = {"a"};
    const Launch file{.findings = monitor->Problems()};
    std::string lines;
    for (const auto& [host, symptom] : Assess({{}, {}, {}}, file.findings, hosts).of_hosts) {
      lines.append(lines.empty() ? "" : "\n").append(NameOf(symptom.health)) += ": " + symptom.text;
    }
    return lines;
  }

  StandInGpu& gpu = *static_cast<StandInGpu*>(FindInStandIn("stand_in_gpu"));
  FakeRoot root;
  MonitoredGpu facts{"0000:04:00.0", 90, 132, 5120, 1, {100, 101}, root.path()};
  std::unique_ptr<GpuMonitor> monitor;
};

TEST_F(StandInNvml, AnH100HasItsPublishedLineRates) {
  Start();
  const Context context = monitor->Describe();
  EXPECT_EQ(context.at("line_rate.host_link_GBps"), "63.0");
  EXPECT_EQ(context.at("line_rate.gpu_memory_GBps"), "3352");
  EXPECT_EQ(context.at("line_rate.nvlink_GBps"), "478");
  EXPECT_EQ(context.at("line_rate.matrix_16bit_tflops"), "1071");  // 989 at 1,830 MHz.
  EXPECT_EQ(context.at("line_rate.matrix_tf32_tflops"), "535");
  EXPECT_EQ(context.at("line_rate.matrix_8bit_tflops"), "2141");
  EXPECT_EQ(context.at("gpu_nvswitch"), "true");
}

TEST_F(StandInNvml, ReadsTheFreeMemoryWithoutAnyProcessId) {
  Start();
  EXPECT_EQ(monitor->FreeBytes(), std::size_t{70} << 30);
}

// From public captures of `nvidia-smi -q -x` and `nvidia-smi nvlink -s`. Those lack the links of
// the H100 and Blackwell hosts, which are as NVIDIA publishes them.
TEST_F(StandInNvml, RealHealthyMachinesPass) {
  constexpr unsigned kSound = 0xaa;  // Full bandwidth, and no recovery or unhealthy route.
  // clang-format off
  const std::vector<std::pair<StandInGpu, const char*>> machines = {
    // VBIOS, GPUs; PCIe now, at best, and the GPU's own generation; clocks and power;
    // NVLinks, active ones, their rate, switch, C2C links; the fabric's state and health, replays.
    {{"92.00.45.00.03", 1, 4, 16, 4, 16, 4, 1410, 1215, 400,   0,  0,      0, false, 0, 0, 0,      0}, "31.5"},    // A100
    {{"96.00.99.00.01", 8, 5, 16, 5, 16, 5, 1980, 2619, 700,  18, 18, 26'562, true,  0, 3, 0,      150}, "63.0"},  // H100
    {{"97.00.FA.00.09", 8, 5, 16, 5, 16, 5, 1965, 3996, 1000, 18, 18, 53'125, true,  0, 3, 0x80,   0}, "63.0"},    // B200
    {{"97.00.B9.00.69", 4, 5, 16, 5, 16, 6, 2062, 3996, 1200, 18, 18, 53'125, true,  5, 3, kSound, 0}, "224"},     // GB200
    {{"97.10.4A.00.1A", 4, 6, 16, 6, 16, 6, 2070, 3996, 1400, 18, 18, 53'125, true,  5, 3, 0x100 | kSound, 0}, "224"},  // GB300
    {{"95.02.66.00.15", 1, 4,  8, 4, 16, 4, 2520, 9001, 350,   0,  0,      0, false, 0, 0, 0,      0}, "15.8"},    // L40S
    {{"90.04.96.00.02", 1, 3,  8, 3, 16, 3, 1590, 5001, 70,    0,  0,      0, false, 0, 0, 0,      0}, "7.88"},    // T4
  };
  // clang-format on
  for (const auto& [machine, host_link] : machines) {
    gpu = machine;
    Start();
    EXPECT_EQ(Verdict(), "") << machine.vbios;
    const Context context = monitor->Describe();
    EXPECT_EQ(context.at("line_rate.host_link_GBps"), host_link);
    EXPECT_EQ(context.at("gpu_vbios"), machine.vbios);
    EXPECT_EQ(context.at("gpu_count"), std::to_string(machine.host_gpus));
    EXPECT_EQ(context.at("gpu_indices"), std::to_string(machine.host_gpus - 1));
    EXPECT_EQ(context.at("gpu_active_nvlinks"), std::to_string(machine.active_nvlinks));
  }
}

// As captured of 8 x A100, and of a sick one on Azure, whose driver then lists no link at all.
TEST_F(StandInNvml, AGpuWithoutAnyNvLinkFailsWhereTheHostHasASwitch) {
  gpu = {.nvlinks = 12, .active_nvlinks = 12, .nvlink_megabytes = 25'000, .fabric_state = 0};
  EXPECT_EQ(Verdict(), "");
  EXPECT_EQ(monitor->Describe().at("line_rate.nvlink_GBps"), "300");
  gpu.nvlinks = gpu.active_nvlinks = 0;
  EXPECT_EQ(Verdict(), "");  // Cards without bridges.
  root.Write("sys/bus/pci/devices/0000:c4:00.0/vendor", "0x10de");
  root.Write("sys/bus/pci/devices/0000:c4:00.0/class", "0x068000");
  EXPECT_EQ(Verdict(), "failed: its GPU has no active NVLink to the host's NVSwitches");
  gpu.mig = true;
  EXPECT_EQ(Verdict(), "");
  EXPECT_FALSE(monitor->Describe().contains("gpu_active_nvlinks"));
}

TEST_F(StandInNvml, InactiveNvLinksFailOnlyBehindASwitch) {
  gpu.active_nvlinks = 12;
  EXPECT_EQ(Verdict(), "failed: only 12 of its GPU's 18 NVLinks are active");
  EXPECT_EQ(monitor->Describe().at("line_rate.nvlink_GBps"), "319");
  gpu.nvlinks_sleep = true;
  EXPECT_EQ(Verdict(), "");
  gpu = {.active_nvlinks = 12, .nvswitch = false, .fabric_state = 0};  // Bridged H100 NVL cards.
  EXPECT_EQ(Verdict(), "");
  gpu = {.host_gpus = 1, .active_nvlinks = 0, .fabric_state = 1};  // One GPU in a virtual machine.
  EXPECT_EQ(Verdict(), "");
}

TEST_F(StandInNvml, ASickFabricFails) {
  if (FindInStandIn("nvmlDeviceGetGpuFabricInfoV") == nullptr) GTEST_SKIP() << "nvml.h is too old";
  for (const auto& [sick, words] : std::vector<std::pair<StandInGpu, std::string>>{
           {{.fabric_state = 1}, "has not come up: see whether Fabric Manager runs"},
           {{.fabric_state = 2}, "has not come up: see whether Fabric Manager runs"},
           {{.fabric_status = 23}, "has refused it, with NVML error 23"},
           {{.fabric_health = 0xa9}, "has degraded bandwidth"},
           {{.fabric_health = 0x9a}, "has an unhealthy route"},
           {{.fabric_health = 0x4aa}, "is configured wrongly"}}) {
    gpu = sick;
    EXPECT_EQ(Verdict(), "failed: its GPU's NVLink fabric " + words);
  }
}

TEST_F(StandInNvml, ALostGpuARecoveryActionAndAnXidFail) {
  gpu.forbidden_gpu = 2;
  EXPECT_EQ(Verdict(), "");
  gpu = {.xids = {13, 74}, .lost_gpu = 5, .recovery_action = 1};
  EXPECT_EQ(Verdict(),
            "failed: the driver has lost GPU 5 of its host\n"
            "failed: its GPU asks for a reset\n"
            "suspect: its GPU reported Xid 13 during the run, which a faulty program can cause\n"
            "failed: its GPU reported Xid 74 during the run");
  EXPECT_EQ(monitor->Describe().at("gpu_count"), "7");
  gpu.xids = {79};  // After the last sample.
  EXPECT_EQ(monitor->Problems().back().text, "its GPU reported Xid 79 during the run");
}

TEST_F(StandInNvml, TheSlowestBridgeCapsTheLimitUnlessItIsMadeUp) {
  const auto limit_below = [&](const char* speed, const char* width) {
    AddBridges({{speed, width}, {"32.0 GT/s PCIe", "16"}, {"32.0 GT/s PCIe", "16"}});
    Start();
    EXPECT_EQ(Verdict(), "");
    return monitor->Describe().at("line_rate.host_link_GBps");
  };
  EXPECT_EQ(limit_below("16.0 GT/s PCIe", "16"), "31.5");  // As on AWS's p5.
  EXPECT_EQ(limit_below("2.5 GT/s PCIe", "1"), "63.0");
  EXPECT_EQ(limit_below("Unknown", "255"), "63.0");
}

TEST_F(StandInNvml, WhatCannotBeDerivedIsAbsent) {
  gpu = {.nvlinks = 0, .active_nvlinks = 0, .fabric_state = 0};
  facts.compute_capability = 89;
  EXPECT_EQ(Verdict(), "");
  const Context context = monitor->Describe();
  EXPECT_FALSE(context.contains("line_rate.nvlink_GBps"));
  EXPECT_FALSE(context.contains("line_rate.matrix_16bit_tflops"));
}

TEST_F(StandInNvml, C2cReplacesPcie) {
  gpu.c2c_links = 10;
  gpu.width = 1;
  EXPECT_EQ(Verdict(), "");
  EXPECT_EQ(monitor->Describe().at("line_rate.host_link_GBps"), "447");
}

TEST_F(StandInNvml, AnIdleLinkThePowerCapAndOldErrorsAreHealthy) {
  gpu = {.generation = 1, .ecc_errors = {7, 1}, .remapped_rows = 2, .replays_on_nvlink_3 = 5};
  Start();
  gpu.generation = 5;
  gpu.throttle_reasons = 0x4;
  EXPECT_EQ(Verdict(), "");
  EXPECT_EQ(monitor->Describe().at("gpu_throttle_reasons"), "power cap");
  EXPECT_EQ(monitor->Describe().at("pcie_generation"), "5");
}

TEST_F(StandInNvml, HeatThatHasPassedAndThePowerBrakeFail) {
  gpu.throttle_reasons = 0x44;
  Start();
  gpu.throttle_reasons = 0x80;
  EXPECT_EQ(Verdict(), "failed: its GPU was throttled (hardware thermal slowdown, power brake)");
}

TEST_F(StandInNvml, ALinkFailsBelowHalfItsLanesAndIsSuspectAtAnOlderGeneration) {
  gpu.width = 4;
  EXPECT_EQ(Verdict(),
            "failed: its GPU's PCIe link runs at generation 5 x4, below its maximum of 5 x16");
  EXPECT_EQ(monitor->Describe().at("line_rate.host_link_GBps"), "31.5");
  gpu = {.generation = 3};
  Start();
  EXPECT_EQ(Verdict(),
            "suspect: its GPU's PCIe link runs at generation 3 x16, below its maximum of 5 x16");
}

TEST_F(StandInNvml, ASlotThatIsOlderOrNarrowerIsARemark) {
  AddBridges({});
  gpu = {.generation = 4, .width = 8, .slot_generation = 4, .slot_width = 8};
  EXPECT_EQ(Verdict(), "");
  EXPECT_EQ(monitor->Problems().at(0).text,
            "its GPU can do PCIe generation 5 x16, but its slot only 4 x8");
  EXPECT_EQ(monitor->Describe().at("line_rate.host_link_GBps"), "15.8");
}

TEST_F(StandInNvml, NamesALoweredPowerLimit) {
  gpu.power_limit_w = 400;
  EXPECT_EQ(Verdict(), "suspect: its GPU's power limit is lowered to 400 W from 700 W");
}

TEST_F(StandInNvml, NamesEachCountThatRoseTooFar) {
  Start();
  gpu.pcie_replays += 31;
  gpu.crc_errors_on_nvlink_3 = 100;
  EXPECT_EQ(Verdict(), "");
  gpu = {.pcie_replays = 182,
         .ecc_errors = {2, 1},
         .remapped_rows = 1,
         .remapping_pending = 1,
         .replays_on_nvlink_3 = 1,
         .crc_errors_on_nvlink_3 = 90'000};
  EXPECT_EQ(
      Verdict(),
      "suspect: its GPU's count of corrected ECC errors rose from 0 to 2 during the run\n"
      "failed: its GPU's count of uncorrectable ECC errors rose from 0 to 1 during the run\n"
      "suspect: its GPU's count of remapped memory rows rose from 0 to 1 during the run\n"
      "suspect: its GPU's count of PCIe replays rose from 150 to 182 during the run\n"
      "suspect: its GPU's count of NVLink CRC errors rose from 0 to 90000 during the run\n"
      "suspect: its GPU's count of NVLink replays and recoveries rose from 0 to 1 during the run\n"
      "failed: its GPU needs a reset to remap a bad memory row");
  gpu = {.remapping_failed = 1};
  EXPECT_EQ(Verdict(), "failed: its GPU has failed to remap a bad memory row");
}

TEST(GpuHealth, ALongerRunMayHaveMoreLinkErrors) {
  const auto problems_after = [](double seconds) {
    GpuState state{.best_link = {5, 16}};
    state.errors[kPcieReplay] = state.errors[kNvLinkCrc] = 0;
    const GpuHealth health(state);
    state.seconds = seconds;
    state.errors[kPcieReplay] = 290;
    state.errors[kNvLinkCrc] = 59'000;
    return health.Problems(state).size();
  };
  EXPECT_EQ(problems_after(600), 0);
  EXPECT_EQ(problems_after(500), 2);
}

TEST_F(StandInNvml, OnlyAProcessFromOutsideTheJobIsAnother) {
  gpu.bytes_by_pid = {{555, 1}};  // It ends before the first benchmark does.
  Start();
  // This rank, this rank in another PID namespace, and with it a rank that opened its GPU.
  for (const std::vector<unsigned>& pids : {std::vector{100U}, {90'100U}, {100U, 101U}}) {
    gpu.bytes_by_pid.clear();
    for (const unsigned pid : pids) gpu.bytes_by_pid[pid] = 1;
    EXPECT_EQ(Verdict(), "");
  }
  facts.ranks_on_it = 2;
  gpu.bytes_by_pid = {{90'100, 1}, {90'101, 1}};
  Start();
  EXPECT_EQ(Verdict(), "");
  gpu.bytes_by_pid[555] = 1;
  EXPECT_EQ(Verdict(), "suspect: another process was on its GPU");
  gpu.bytes_by_pid.erase(555);
  EXPECT_EQ(Verdict(), "suspect: another process was on its GPU");
}

TEST_F(StandInNvml, OnlyMemoryThatAnotherProcessTakesOrFreesDisturbsAFootprint) {
  using Processes = decltype(gpu.bytes_by_pid);
  facts.launches = 2;
  Start();
  // The other side of the pair holds 5 bytes, and another job 9. In a container all ids are
  // strange.
  for (const unsigned own : {100U, 90'100U}) {
    const auto disturbed = [&](Processes after) {
      gpu.bytes_by_pid = {{own + 1, 5}, {555, 9}};
      const auto work = [&] {
        after.insert({{own, 7}, {own + 1, 5}});
        gpu.bytes_by_pid = after;
      };
      return MeasureCost(
                 work, [&] { return monitor->FreeBytes(); }, [] {}, monitor.get())
          .disturbed;
    };
    EXPECT_FALSE(disturbed({{555, 9}}));
    EXPECT_TRUE(disturbed({{555, 10}}));
    EXPECT_TRUE(disturbed({{555, 8}}));
    EXPECT_TRUE(disturbed({}));
    EXPECT_TRUE(disturbed({{555, 9}, {556, 1}}));
  }
}

TEST_F(StandInNvml, SensorsAreTheWorstSinceTheyWereLastTaken) {
  Start();
  for (const unsigned clock : {1400, 1980}) {
    gpu.clock_mhz = clock;
    monitor->Sample();
  }
  const Sensors sensors = monitor->TakeSensors();
  EXPECT_EQ(sensors.clock_mhz, 1400);
  EXPECT_DOUBLE_EQ(sensors.power_w, 650);
  EXPECT_TRUE(std::isnan(sensors.temperature_c));
  monitor->Sample();
  EXPECT_EQ(monitor->TakeSensors().clock_mhz, 1980);
}

}  // namespace
}  // namespace rankbench
