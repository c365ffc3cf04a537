#pragma once

#include <cstdint>
#include <span>

#include "rankbench/common/backend/gpu_program.h"

namespace rankbench {

// Resizes images of mixed extents on the GPU, with the filter that the CPU uses. One kernel does a
// whole batch, from bytes to bytes, since the model's kernels wait while it has the GPU.
class GpuResizer {
 public:
  // The kernel declares the same.
  struct Task {
    const std::uint8_t* planes;  // Red, green and blue, without gaps.
    std::uint8_t* pixels;        // Becomes size x size x 3.
    int width;
    int height;
  };

  GpuResizer(Device& device, int size);

  // Queues the work on a cudaStream_t. The tasks are in pinned memory, and stay until it is done.
  void Resize(std::span<const Task> tasks, void* stream) const;

 private:
  int size_;
  std::unique_ptr<GpuProgram> program_;
  GpuKernel kernel_;
};

}  // namespace rankbench
