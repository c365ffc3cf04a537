#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rankbench {

// The GPU of a library that stands in for libnvidia-ml.so.1. As it starts, it is the first of a
// real host's eight H100s, as `nvidia-smi -q` reported it. An empty value is "not supported".
struct StandInGpu {
  std::string vbios = "96.00.99.00.01";
  unsigned host_gpus = 8;
  unsigned generation = 5;
  unsigned width = 16;
  unsigned slot_generation = 5;
  unsigned slot_width = 16;  // The driver gives 16 also where only 8 lanes are wired.
  unsigned own_generation = 5;
  unsigned max_clock_mhz = 1980;
  unsigned max_memory_clock_mhz = 2619;
  unsigned default_power_limit_w = 700;
  unsigned nvlinks = 18;
  unsigned active_nvlinks = 18;
  unsigned nvlink_megabytes = 26'562;
  bool nvswitch = true;
  unsigned c2c_links = 0;
  unsigned fabric_state = 3;  // Completed.
  unsigned fabric_health = 0;
  unsigned pcie_replays = 150;

  // What the tests change.
  unsigned fabric_status = 0;
  unsigned long long throttle_reasons = 0x1;  // Idle.
  unsigned clock_mhz = 1980;
  std::optional<unsigned> power_limit_w;  // By default the default.
  std::map<unsigned, unsigned long long> bytes_by_pid;
  std::vector<int> xids;
  std::optional<unsigned> lost_gpu;
  std::optional<unsigned> forbidden_gpu;
  bool mig = false;
  bool nvlinks_sleep = false;
  unsigned recovery_action = 0;
  std::array<unsigned long long, 2> ecc_errors = {0, 0};  // Corrected and uncorrected.
  unsigned remapped_rows = 0;
  unsigned remapping_pending = 0;
  unsigned remapping_failed = 0;
  unsigned long long replays_on_nvlink_3 = 0;
  unsigned long long crc_errors_on_nvlink_3 = 0;
};

}  // namespace rankbench

extern "C" rankbench::StandInGpu stand_in_gpu;
