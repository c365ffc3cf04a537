// Kernels of a benchmark's own, in CUDA C++ that is compiled when it runs.
//
//   const std::unique_ptr<GpuProgram> program = CompileFor(device(), R"(
//       extern "C" __global__ void Clear(float* values) { values[threadIdx.x] = 0; })");
//   const GpuKernel clear = program->Find("Clear");
//   clear({.threads = 32}, stream().native_handle(), buffer.bytes().data());

#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>

#include "rankbench/common/backend/ability.h"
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

class GpuCompiler {
 public:
  virtual ~GpuCompiler() = default;

  // Throws Skip where the build has no NVRTC, or that cannot compile the source for this GPU.
  virtual std::unique_ptr<GpuProgram> Compile(const std::string& source) = 0;
};

inline std::unique_ptr<GpuProgram> CompileFor(Device& device, const std::string& source) {
  return Require<GpuCompiler>(device, "compiler for kernels").Compile(source);
}

}  // namespace rankbench
