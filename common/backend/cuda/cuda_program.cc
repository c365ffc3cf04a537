// Before CUDA 12.8 only the driver's own interface can launch code that was compiled at run time.
// The driver is loaded on first use, so that rankbench also starts on a machine that has none.

#include <cuda.h>

#include "rankbench/common/backend/cuda/check.h"
#include "rankbench/common/backend/cuda/cuda_device.h"
#include "rankbench/common/backend/cuda/kernel_compiler.h"
#include "rankbench/common/backend/cuda/shared_library.h"

namespace rankbench {
namespace {

constexpr const char* kDriver = "libcuda.so.1";

#define RANKBENCH_CALL_DRIVER(name, ...) \
  CheckDriver(RANKBENCH_IMPORT(kDriver, name)(__VA_ARGS__), #name)

void CheckDriver(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  RANKBENCH_IMPORT(kDriver, cuGetErrorString)(status, &reason);
  ThrowCallFailed(call, reason == nullptr ? "unknown error" : reason);
}

class CudaProgram final : public GpuProgram {
 public:
  explicit CudaProgram(const std::string& machine_code)
      : module_(nullptr, RANKBENCH_IMPORT(kDriver, cuModuleUnload)) {
    CUmodule module = nullptr;
    RANKBENCH_CALL_DRIVER(cuModuleLoadData, &module, machine_code.data());
    module_.reset(module);
  }

  GpuKernel Find(const char* name) const override {
    CUfunction kernel = nullptr;
    RANKBENCH_CALL_DRIVER(cuModuleGetFunction, &kernel, module_.get(), name);
    return {[kernel](Grid grid, void* stream, void** arguments) {
      RANKBENCH_CALL_DRIVER(cuLaunchKernel, kernel, grid.blocks, 1, 1, grid.threads, 1, 1, 0,
                            static_cast<CUstream>(stream), arguments, nullptr);
    }};
  }

 private:
  std::unique_ptr<CUmod_st, CUresult (*)(CUmodule)> module_;
};

}  // namespace

std::unique_ptr<GpuProgram> LoadCudaProgram(int index, const std::string& source) {
  int major = 0;
  int minor = 0;
  RANKBENCH_CHECK(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index));
  RANKBENCH_CHECK(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, index));
  return std::make_unique<CudaProgram>(CompileKernels(source, 10 * major + minor));
}

}  // namespace rankbench
