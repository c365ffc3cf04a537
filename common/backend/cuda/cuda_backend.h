#pragma once

#include <memory>

#include "rankbench/common/backend/select.h"
#include "rankbench/common/mpi/world.h"

namespace rankbench {

bool CudaSeesGpu();

// The CUDA runtime and NCCL. A host's ranks take its visible GPUs in turn. Every rank must call
// it. Throws InputError on all ranks alike.
std::unique_ptr<Backend> OpenCudaBackend(const World& world, const BackendRequest& request,
                                         std::size_t host_budget_bytes);

}  // namespace rankbench
