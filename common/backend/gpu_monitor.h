#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rankbench/common/backend/gpu_health.h"

namespace rankbench {

// Reads a GPU's settings and state from the driver. It changes nothing.
class GpuMonitor {
 public:
  virtual ~GpuMonitor() = default;

  // Its settings, its line rates, and what the samples showed.
  virtual Context Describe() const = 0;

  // To be called right after work, since an idle GPU slows its clocks and its link.
  virtual void Sample() = 0;

  virtual std::vector<Finding> Problems() = 0;

  // Of the whole GPU. Unlike Device::FreeBytes it needs no context. Empty where the driver does not
  // say, as under MIG.
  virtual std::optional<std::size_t> FreeBytes() const = 0;

  // Returns a test of whether a process outside this launch has taken or freed memory on the GPU
  // since this call.
  virtual std::function<bool()> WatchOthersMemory() const = 0;

  // The worst of the samples since the last call.
  virtual Sensors TakeSensors() = 0;
};

// What a monitor has to be told. The sizes are CUDA's, which for a MIG slice are the slice's own.
struct MonitoredGpu {
  std::string pci_address;
  int compute_capability = 0;  // 90 for 9.0.
  int multiprocessors = 0;
  int memory_bus_bits = 0;
  int ranks_on_it = 1;
  std::vector<unsigned> job_pids;    // Of all ranks on this host, on both sides of a pair.
  std::filesystem::path root = "/";  // Where /sys is.
  int launches = 1;                  // 2 in a pair. Each has `ranks_on_it`.
};

// Null where the build lacks NVML's header, or the machine its library.
std::unique_ptr<GpuMonitor> OpenGpuMonitor(const MonitoredGpu& gpu);

}  // namespace rankbench
