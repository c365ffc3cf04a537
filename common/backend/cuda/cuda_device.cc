#include "rankbench/common/backend/cuda/cuda_device.h"

#include <fmt/format.h>

#include <algorithm>

#include "rankbench/common/backend/cuda/check.h"
#include "rankbench/common/backend/host_memory.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"

namespace rankbench {
namespace {

void CheckMemoryCall(cudaError_t status, const char* call, std::size_t bytes) {
  if (status == cudaErrorMemoryAllocation || status == cudaErrorOperatingSystem ||
      status == cudaErrorNotSupported) {
    cudaGetLastError();  // Or the next library that asks would take the error for its own.
    throw OutOfMemory(
        fmt::format("{} of {}: {}", call, FormatBytes(bytes), cudaGetErrorString(status)));
  }
  CheckCall(status, call);
}

Lease AllocateOnGpu(std::size_t bytes) {
  void* memory = nullptr;
  CheckMemoryCall(cudaMalloc(&memory, bytes), "cudaMalloc", bytes);
  return {memory, cudaFree};
}

// NCCL accepts the registration of cudaMalloc's memory, and then ignores it within a host.
Lease AllocateRegistrable(std::size_t bytes) {
  void* memory = nullptr;
  const ncclResult_t status = ncclMemAlloc(&memory, bytes);
  if (status == ncclUnhandledCudaError) {  // NCCL has no status for a lack of memory.
    cudaGetLastError();
    throw OutOfMemory(
        fmt::format("ncclMemAlloc of {}: {}", FormatBytes(bytes), ncclGetLastError(nullptr)));
  }
  CheckCall(status, "ncclMemAlloc");
  return {memory, ncclMemFree};
}

Lease AllocatePinned(std::size_t bytes) {
  void* memory = nullptr;
  CheckMemoryCall(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault), "cudaHostAlloc", bytes);
  return {memory, cudaFreeHost};
}

// What a SharedBuffer's handle holds.
struct IpcHandle {
  cudaIpcMemHandle_t memory;
  std::size_t bytes;
};

// Virtual machines, MIG slices and GPUs with no path between them all refuse in their own way.
void RequireIpc(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Skip(fmt::format("cannot share GPU memory: {}: {}", call, cudaGetErrorString(status)));
}

class CudaDevice final : public Device {
 public:
  CudaDevice(int index, std::size_t host_budget_bytes, Pulse& pulse)
      : index_(index),
        pulse_(pulse),
        host_memory_(host_budget_bytes),
        stream_(NewCudaStream(pulse)) {
    RANKBENCH_CHECK(cudaDeviceGetAttribute(&cache_bytes_, cudaDevAttrL2CacheSize, index));
  }

  Buffer Allocate(Memory kind, std::size_t bytes) override {
    if (kind == Memory::kDevice) return {AllocateOnGpu(bytes), bytes};
    if (kind == Memory::kRegistrable) return {AllocateRegistrable(bytes), bytes};
    if (kind == Memory::kPageable) return host_memory_.AllocatePageable(bytes);
    return host_memory_.Charge(bytes, [bytes] { return AllocatePinned(bytes); });
  }

  Lease Pin(Bytes pageable) override {
    CheckMemoryCall(cudaHostRegister(pageable.data(), pageable.size(), cudaHostRegisterDefault),
                    "cudaHostRegister", pageable.size());
    return {pageable.data(), cudaHostUnregister};
  }

  Stream& stream() override { return *stream_; }
  std::unique_ptr<Stream> NewStream() override { return NewCudaStream(pulse_); }
  std::size_t cache_bytes() const override { return cache_bytes_; }
  std::size_t pinned_block_bytes() const override { return 2 * kMiB; }

  std::optional<std::size_t> FreeBytes() const override {
    std::size_t free = 0;
    std::size_t total = 0;
    RANKBENCH_CHECK(cudaMemGetInfo(&free, &total));
    return free;
  }

  Memory KindOf(const void* address) const override {
    cudaPointerAttributes attributes{};
    RANKBENCH_CHECK(cudaPointerGetAttributes(&attributes, address));
    if (attributes.type == cudaMemoryTypeUnregistered) return Memory::kPageable;
    return attributes.type == cudaMemoryTypeHost ? Memory::kPinned : Memory::kDevice;
  }

  Multiply PlanProduct(const ProductShape& shape, Stream& stream) override {
    return PlanCublasProduct(*this, shape, stream);
  }

  std::unique_ptr<GpuProgram> Compile(const std::string& source) override {
    return LoadCudaProgram(index_, source);
  }

  Kernels& kernels() override {
    if (!kernels_) kernels_ = LoadCudaKernels(index_);
    return *kernels_;
  }

  // Smaller allocations share a block of 2 MiB, all of which a handle would give away.
  SharedBuffer AllocateShared(std::size_t bytes) override {
    Buffer buffer(AllocateOnGpu(std::max<std::size_t>(bytes, 2 * kMiB)), bytes);
    IpcHandle handle = {.bytes = bytes};
    RequireIpc(cudaIpcGetMemHandle(&handle.memory, buffer.bytes().data()), "cudaIpcGetMemHandle");
    return {std::move(buffer), std::string(reinterpret_cast<const char*>(&handle), sizeof handle)};
  }

  Buffer OpenShared(const std::string& handle) override {
    IpcHandle theirs{};
    handle.copy(reinterpret_cast<char*>(&theirs), sizeof theirs);
    void* memory = nullptr;
    RequireIpc(cudaIpcOpenMemHandle(&memory, theirs.memory, cudaIpcMemLazyEnablePeerAccess),
               "cudaIpcOpenMemHandle");
    return {Lease(memory, cudaIpcCloseMemHandle), theirs.bytes};
  }

 private:
  int index_;
  Pulse& pulse_;
  HostMemory host_memory_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Kernels> kernels_;
  int cache_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Device> NewCudaDevice(int index, std::size_t host_budget_bytes, Pulse& pulse) {
  return std::make_unique<CudaDevice>(index, host_budget_bytes, pulse);
}

}  // namespace rankbench
