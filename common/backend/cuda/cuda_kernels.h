#pragma once

#include <memory>

#include "rankbench/common/backend/kernels.h"

namespace rankbench {

// Compiles the kernels for the GPU `index`, which must be the calling thread's. Throws Skip.
std::unique_ptr<Kernels> LoadCudaKernels(int index);

}  // namespace rankbench
