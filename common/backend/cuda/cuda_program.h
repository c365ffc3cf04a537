#pragma once

#include "rankbench/common/backend/gpu_program.h"

namespace rankbench {

// Compiles `source` for the GPU `index`, which must be the calling thread's. Throws Skip.
std::unique_ptr<GpuProgram> LoadCudaProgram(int index, const std::string& source);

}  // namespace rankbench
