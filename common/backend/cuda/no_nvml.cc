#include "rankbench/common/backend/gpu_monitor.h"

namespace rankbench {

std::unique_ptr<GpuMonitor> OpenGpuMonitor(const std::string& /*pci_address*/) { return nullptr; }

}  // namespace rankbench
