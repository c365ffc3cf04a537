#pragma once

#include <memory>
#include <string>

#include "rankbench/common/backend/gpu_health.h"

namespace rankbench {

// Reads a GPU's settings and state from the driver. It changes nothing.
class GpuMonitor {
 public:
  virtual ~GpuMonitor() = default;

  virtual Context DescribeSettings() const = 0;
  virtual void Sample() = 0;
  virtual const GpuHealth& health() const = 0;
};

// Null where the build lacks NVML's header, or the machine its library.
std::unique_ptr<GpuMonitor> OpenGpuMonitor(const std::string& pci_address);

}  // namespace rankbench
