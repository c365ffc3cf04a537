#include "rankbench/common/backend/select.h"

#include "rankbench/common/backend/cuda/cuda_backend.h"
#include "rankbench/common/backend/host/host_backend.h"
#include "rankbench/common/machine/describe.h"
#include "rankbench/common/result/inventory.h"

namespace rankbench {

std::unique_ptr<Backend> OpenBackend(const BackendRequest& request, const World& world) {
  const Layout& layout = world.layout();
  const auto neighbours = static_cast<int>(layout.RanksOn(layout.HostOf(world.rank())).size());
  const std::size_t budget_bytes = HostMemory::BudgetFor(neighbours * request.launches());

  if (request.kind == BackendKind::kHost) {
    return OpenHostBackend(std::make_unique<HostDevice>(budget_bytes), "as asked");
  }
  if (request.kind == BackendKind::kAuto &&
      world.group().Max(HasNvidiaGpu() || CudaSeesGpu() ? 1 : 0) == 0) {
    return OpenHostBackend(std::make_unique<HostDevice>(budget_bytes), kNoGpuFound);
  }
  return OpenCudaBackend(world, request, budget_bytes);
}

}  // namespace rankbench
