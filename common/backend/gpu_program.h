// Kernels of a benchmark's own, in CUDA C++ that is compiled when it runs.
//
//   const std::unique_ptr<GpuProgram> program = device().Compile(R"(
//       extern "C" __global__ void Clear(float* values) { values[threadIdx.x] = 0; })");
//   const GpuKernel clear = program->Find("Clear");
//   clear({.threads = 32}, stream().native_handle(), buffer.bytes().data());

#pragma once

#include <array>
#include <functional>

#include "rankbench/common/backend/device.h"

namespace rankbench {

struct Grid {
  unsigned blocks = 1;
  unsigned threads = 1;  // In each block.
};

// It may be used while its program lives, on any thread that has selected the GPU.
struct GpuKernel {
  // Queues the kernel on a cudaStream_t. The arguments must have its parameters' sizes.
  void operator()(Grid grid, void* stream, auto... arguments) const {
    std::array<void*, sizeof...(arguments)> addresses = {static_cast<void*>(&arguments)...};
    launch(grid, stream, addresses.data());
  }

  std::function<void(Grid grid, void* stream, void** arguments)> launch;
};

class GpuProgram {
 public:
  virtual ~GpuProgram() = default;

  // The kernel must be declared extern "C".
  virtual GpuKernel Find(const char* name) const = 0;
};

}  // namespace rankbench
