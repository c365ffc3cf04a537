// What is wrong with a GPU, from what its driver says. Zero stands for an unknown number.

#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rankbench/common/result/result.h"

namespace rankbench {

struct PcieLink {
  unsigned generation = 0;
  unsigned width = 0;
};

enum GpuError {
  kCorrectedEcc,
  kUncorrectedEcc,
  kRemappedRow,
  kPcieReplay,
  kNvLinkCrc,
  kNvLinkRetry,  // A replay or a recovery.
  kGpuErrors
};

// What is read at the start of a run, and again at its end.
struct GpuState {
  double seconds = 0;          // When it was read.
  int host_gpus = 0;           // Those that answer, as far as this process may see them.
  std::vector<int> lost_gpus;  // The indices of those that have fallen off the bus.
  bool mig = false;

  PcieLink best_link;      // What both the GPU and its slot can do.
  PcieLink own_link;       // What the GPU alone can.
  double bridge_rate = 0;  // Of the slowest PCIe bridge above it, in GB/s.
  double c2c_rate = 0;     // In GB/s. Where there is one, copies do not cross PCIe.
  int nvlinks = 0;
  int active_nvlinks = 0;
  double nvlink_rate = 0;  // Of the active ones, in GB/s.
  bool nvswitch = false;
  std::string fabric_fault;      // A phrase such as "has not started".
  unsigned recovery_action = 0;  // NVML's number for what it asks for.

  unsigned power_limit_w = 0;
  unsigned default_power_limit_w = 0;
  bool remapping_pending = false;
  bool remapping_failed = false;
  std::array<std::optional<std::uint64_t>, kGpuErrors> errors;
};

// What is read after work.
struct GpuSample {
  PcieLink link;
  std::uint64_t throttle_reasons = 0;  // NVML's bit mask.
  int other_processes = 0;
  std::set<int> xids;
};

// The lowest clock, and the highest power and temperature. Here NaN stands for unknown.
struct Sensors {
  double clock_mhz = std::numeric_limits<double>::quiet_NaN();
  double power_w = std::numeric_limits<double>::quiet_NaN();
  double temperature_c = std::numeric_limits<double>::quiet_NaN();

  void KeepWorst(const Sensors& other);
};

// What was seen of one GPU over a run.
class GpuHealth {
 public:
  explicit GpuHealth(const GpuState& at_start) : at_start_(at_start) {}

  void Note(const GpuSample& sample);

  // With the line rate of its link to the host.
  Context Describe() const;

  // Their texts are phrases such as "its GPU was throttled".
  std::vector<Finding> Problems(const GpuState& now) const;

 private:
  GpuState at_start_;
  GpuSample seen_;  // The fastest link, since an idle GPU slows it down, and the worst of the rest.
};

}  // namespace rankbench
