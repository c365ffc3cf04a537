#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <span>

#include "rankbench/benchmarks/training/data/jpeg_codec.h"

namespace rankbench {

// Resizes images of mixed extents on the GPU, with the filter that the CPU uses.
class GpuResizer {
 public:
  // For up to `images` images with `values` bytes between them.
  GpuResizer(std::int64_t images, std::int64_t values, int size, c10::Device device);

  // ATen keeps a filter's weights in shared memory, which bounds how much it can shrink.
  bool Supports(Extent extent) const;

  // `planes` holds the images without gaps, three planes each. Neighbours of one extent share a
  // kernel. Returns bytes, images x size x size x 3, on the current stream.
  at::Tensor Resize(const at::Tensor& planes, std::span<const Extent> extents) const;

 private:
  int size_;
  at::Tensor input_;
  at::Tensor output_;
};

}  // namespace rankbench
