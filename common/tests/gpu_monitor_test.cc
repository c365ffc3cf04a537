// The real monitor on a stand-in for NVML, up to the verdict that its findings give.

#include "rankbench/common/backend/gpu_monitor.h"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <cmath>

#include "rankbench/common/judge/verdict.h"
#include "rankbench/common/tests/support/fake_root.h"
#include "rankbench/common/tests/support/stand_in_nvml.h"

namespace rankbench {
namespace {

// Once the stand-in is loaded, it answers to the real library's name.
StandInGpu& FreshStandIn() {
  static void* const library = dlopen(RANKBENCH_STAND_IN_NVML, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  return *static_cast<StandInGpu*>(dlsym(library, "stand_in_gpu")) = {};
}

class StandInNvml : public testing::Test {
 protected:
  StandInNvml() { root.Write("sys/bus/pci/devices/0000:04:00.0/max_link_width", "16\n"); }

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

  StandInGpu& gpu = FreshStandIn();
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

TEST_F(StandInNvml, WhatCannotBeDerivedIsAbsent) {
  gpu.active_nvlinks = 0;
  facts.compute_capability = 89;
  EXPECT_EQ(Verdict(), "");
  const Context context = monitor->Describe();
  EXPECT_FALSE(context.contains("line_rate.nvlink_GBps"));
  EXPECT_FALSE(context.contains("line_rate.matrix_16bit_tflops"));
}

TEST_F(StandInNvml, C2cReplacesPcie) {
  gpu.c2c_links = 10;
  gpu.width = gpu.slot_width = 1;
  EXPECT_EQ(Verdict(), "");
  EXPECT_EQ(monitor->Describe().at("line_rate.host_link_GBps"), "447");
}

TEST_F(StandInNvml, AnIdleLinkThePowerCapAndOldErrorsAreHealthy) {
  gpu.generation = 1;
  gpu.throttle_reasons = 0x1;
  Start();
  gpu.generation = 5;
  gpu.throttle_reasons = 0x4;
  EXPECT_EQ(Verdict(), "");
  EXPECT_EQ(monitor->Describe().at("gpu_throttle_reasons"), "power cap");
  EXPECT_EQ(monitor->Describe().at("pcie_generation"), "5");
}

TEST_F(StandInNvml, NamesHeatThatHasPassedAndANarrowLink) {
  gpu.width = 8;
  gpu.throttle_reasons = 0x44;
  Start();
  gpu.throttle_reasons = 0;
  EXPECT_EQ(Verdict(),
            "suspect: its GPU was throttled (hardware thermal slowdown)\n"
            "suspect: its GPU's PCIe link runs at generation 5 x8, below its maximum of 5 x16");
}

TEST_F(StandInNvml, NamesASlotThatIsOlderOrNarrower) {
  gpu.generation = gpu.slot_generation = 4;
  EXPECT_EQ(Verdict(), "suspect: its GPU can do PCIe generation 5 x16, but its slot only 4 x16");
  EXPECT_EQ(monitor->Describe().at("line_rate.host_link_GBps"), "31.5");
  gpu = {.width = 8, .slot_width = 8};
  EXPECT_EQ(Verdict(), "suspect: its GPU can do PCIe generation 5 x16, but its slot only 5 x8");
}

TEST_F(StandInNvml, NamesInactiveNvLinksAndALoweredPowerLimit) {
  gpu.active_nvlinks = 16;
  gpu.power_limit_w = 400;
  EXPECT_EQ(Verdict(),
            "suspect: its GPU's power limit is lowered to 400 W from 700 W\n"
            "suspect: only 16 of its GPU's 18 NVLinks are active");
  EXPECT_EQ(monitor->Describe().at("line_rate.nvlink_GBps"), "425");
}

TEST_F(StandInNvml, NamesEachCountThatRose) {
  Start();
  gpu.ecc_errors = {9, 2};
  ++gpu.remapped_rows;
  ++gpu.pcie_replays;
  ++gpu.replays_on_nvlink_3;
  gpu.remapping_pending = 1;
  EXPECT_EQ(Verdict(),
            "suspect: its GPU's count of corrected ECC errors rose from 7 to 9 during the run\n"
            "failed: its GPU's count of uncorrectable ECC errors rose from 1 to 2 during the run\n"
            "suspect: its GPU's count of remapped memory rows rose from 2 to 3 during the run\n"
            "suspect: its GPU's count of PCIe replays rose from 40 to 41 during the run\n"
            "suspect: its GPU's count of NVLink errors rose from 5 to 6 during the run\n"
            "suspect: its GPU needs a reset to remap a bad memory row");
  gpu = {.remapping_failed = 1};
  EXPECT_EQ(Verdict(), "failed: its GPU has failed to remap a bad memory row");
}

TEST_F(StandInNvml, OnlyAProcessFromOutsideTheJobIsAnother) {
  gpu.pids = {555};  // It ends before the first benchmark does.
  Start();
  // This rank, this rank in another PID namespace, and with it a rank that opened its GPU.
  for (const std::vector<unsigned>& pids : {std::vector{100U}, {90'100U}, {100U, 101U}}) {
    gpu.pids = pids;
    EXPECT_EQ(Verdict(), "");
  }
  facts.ranks_on_it = 2;
  gpu.pids = {90'100, 90'101};
  Start();
  EXPECT_EQ(Verdict(), "");
  gpu.pids.push_back(555);
  EXPECT_EQ(Verdict(), "suspect: another process was on its GPU");
  gpu.pids.pop_back();
  EXPECT_EQ(Verdict(), "suspect: another process was on its GPU");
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
