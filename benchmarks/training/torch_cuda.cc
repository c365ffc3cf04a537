#include "rankbench/benchmarks/training/torch_cuda.h"

#include <ATen/Context.h>
#include <ATen/core/CachingHostAllocator.h>
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <fmt/format.h>

namespace rankbench::torch_cuda {

c10::Device Open(int index) {
  at::globalContext().lazyInitDevice(c10::kCUDA);
  return {c10::kCUDA, static_cast<c10::DeviceIndex>(index)};
}

Context Describe() {
  const at::Context& torch = at::globalContext();
  Context context = {{"torch_tf32_convolutions", fmt::format("{}", torch.allowTF32CuDNN())},
                     {"torch_tf32_matmul", fmt::format("{}", torch.allowTF32CuBLAS())}};
  if (at::Context::hasCuDNN()) {
    const auto version = at::Context::versionRuntimeCuDNN();
    context["cudnn_version"] =
        fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
  }
  return context;
}

Lease UseStream(c10::Device device, Stream& stream) {
  using Guard = c10::cuda::CUDAStreamGuard;
  auto* const handle = static_cast<cudaStream_t>(stream.native_handle());
  return {new Guard(c10::cuda::getStreamFromExternal(handle, device.index())),
          [](void* guard) { delete static_cast<Guard*>(guard); }};
}

void ReleaseCachedMemory() try {
  c10::cuda::device_synchronize();
  at::cuda::clearCublasWorkspaces();
  c10::cuda::CUDACachingAllocator::emptyCache();
  at::getHostAllocator(c10::kCUDA)->empty_cache();
} catch (const c10::Error&) {  // NOLINT(bugprone-empty-catch): destructors call this.
}

}  // namespace rankbench::torch_cuda
