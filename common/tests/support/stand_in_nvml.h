// The one GPU of a library that stands in for libnvidia-ml.so.1. As it starts, it is a healthy H100
// on an NVSwitch.

#pragma once

#include <array>
#include <vector>

namespace rankbench {

struct StandInGpu {
  unsigned generation = 5;
  unsigned width = 16;
  unsigned slot_generation = 5;
  unsigned slot_width = 16;
  unsigned long long throttle_reasons = 0;
  unsigned clock_mhz = 1980;
  unsigned power_limit_w = 700;
  std::vector<unsigned> pids;
  unsigned nvlinks = 18;
  unsigned active_nvlinks = 18;
  unsigned c2c_links = 0;

  // A GPU has often counted errors long before a run.
  std::array<unsigned long long, 2> ecc_errors = {7, 1};  // Corrected and uncorrected.
  unsigned remapped_rows = 2;
  unsigned remapping_pending = 0;
  unsigned remapping_failed = 0;
  unsigned pcie_replays = 40;
  unsigned long long replays_on_nvlink_3 = 5;
};

}  // namespace rankbench

extern "C" rankbench::StandInGpu stand_in_gpu;
