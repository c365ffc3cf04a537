#include "rankbench/common/backend/gpu_monitor.h"

namespace rankbench {

std::unique_ptr<GpuMonitor> OpenGpuMonitor(const MonitoredGpu& /*gpu*/) { return nullptr; }

}  // namespace rankbench
