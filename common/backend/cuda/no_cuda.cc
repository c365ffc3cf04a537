#include "rankbench/common/backend/cuda/cuda_backend.h"
#include "rankbench/common/base/error.h"

namespace rankbench {

bool CudaSeesGpu() { return false; }

std::unique_ptr<Backend> OpenCudaBackend(const World& /*world*/, const BackendRequest& /*request*/,
                                         std::size_t /*host_budget_bytes*/) {
  throw InputError(
      "cannot use a GPU: this build has no CUDA backend. Build with CUDA and NCCL, or measure "
      "host memory with --backend=host");
}

}  // namespace rankbench
