// Before CUDA 12.8 only the driver's own interface can launch code that was compiled at run time.
// The driver is loaded on first use, so that rankbench also starts on a machine that has none.

#include "rankbench/common/backend/cuda/cuda_kernels.h"

#include <cuda.h>

#include <array>

#include "rankbench/common/backend/cuda/check.h"
#include "rankbench/common/backend/cuda/kernel_compiler.h"
#include "rankbench/common/backend/cuda/shared_library.h"

namespace rankbench {
namespace {

constexpr const char* kDriver = "libcuda.so.1";

// It divides the threads of a multiprocessor on every architecture, so none stays empty.
constexpr unsigned kBlockThreads = 512;

#define RANKBENCH_CALL_DRIVER(name, ...) \
  CheckDriver(RANKBENCH_IMPORT(kDriver, name)(__VA_ARGS__), #name)

void CheckDriver(CUresult status, const char* call) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  RANKBENCH_IMPORT(kDriver, cuGetErrorString)(status, &reason);
  ThrowCallFailed(call, reason == nullptr ? "unknown error" : reason);
}

int AttributeOf(int index, cudaDeviceAttr attribute) {
  int value = 0;
  RANKBENCH_CHECK(cudaDeviceGetAttribute(&value, attribute, index));
  return value;
}

using Module = std::unique_ptr<CUmod_st, CUresult (*)(CUmodule)>;

Module LoadModule(int index) {
  const std::string code =
      CompileKernels(10 * AttributeOf(index, cudaDevAttrComputeCapabilityMajor) +
                     AttributeOf(index, cudaDevAttrComputeCapabilityMinor));
  CUmodule module = nullptr;
  RANKBENCH_CALL_DRIVER(cuModuleLoadData, &module, code.data());
  return {module, RANKBENCH_IMPORT(kDriver, cuModuleUnload)};
}

struct Grid {
  unsigned blocks = 1;
  unsigned threads = 1;  // In each block.
};

class CudaKernels final : public Kernels {
 public:
  explicit CudaKernels(int index)
      : module_(LoadModule(index)),
        multiprocessors_(AttributeOf(index, cudaDevAttrMultiProcessorCount)) {}

  void Write(Bytes to, Sequence words, Stream& stream) override {
    Launch(write_, Covering(to), stream, to.data(), VectorsIn(to), words.first, words.step);
  }

  void Read(ConstBytes from, Sequence expected, DeviceWord& matching, Stream& stream) override {
    Launch(read_, Covering(from), stream, from.data(), VectorsIn(from), expected.first,
           expected.step, matching.bytes().data());
  }

  void Copy(Bytes to, ConstBytes from, Stream& stream) override {
    Launch(copy_, Covering(from), stream, to.data(), from.data(), from.size());
  }

  void Triad(Bytes a, ConstBytes b, ConstBytes c, std::uint64_t scale, Stream& stream) override {
    Launch(triad_, Covering(a), stream, a.data(), b.data(), c.data(), VectorsIn(a), scale);
  }

  void Digest(ConstBytes from, DeviceWord& sum, Stream& stream) override {
    Launch(digest_, {multiprocessors_, kBlockThreads}, stream, from.data(),
           from.size() / sizeof(std::uint64_t), sum.bytes().data());
  }

  void Chase(ConstBytes chain, std::uint64_t hops, DeviceWord& offset, Stream& stream) override {
    Launch(chase_, {.blocks = multiprocessors_}, stream, chain.data(), chain.size() - 1, hops,
           offset.bytes().data(), chases_++ % multiprocessors_);
  }

  void Increment(DeviceWord& count, Stream& stream) override {
    Launch(increment_, {}, stream, count.bytes().data());
  }

 private:
  static std::size_t VectorsIn(ConstBytes memory) { return memory.size() / kVectorBytes; }

  static Grid Covering(ConstBytes memory) {
    return {static_cast<unsigned>(VectorsIn(memory) / kBlockThreads + 1), kBlockThreads};
  }

  static void Launch(CUfunction kernel, Grid grid, Stream& stream, auto... arguments) {
    static_assert(((sizeof arguments == sizeof(std::uint64_t)) && ...));
    std::array addresses = {static_cast<void*>(&arguments)...};
    RANKBENCH_CALL_DRIVER(cuLaunchKernel, kernel, grid.blocks, 1, 1, grid.threads, 1, 1, 0,
                          static_cast<CUstream>(stream.native_handle()), addresses.data(), nullptr);
  }

  CUfunction Find(const char* name) const {
    CUfunction kernel = nullptr;
    RANKBENCH_CALL_DRIVER(cuModuleGetFunction, &kernel, module_.get(), name);
    return kernel;
  }

  Module module_;
  unsigned multiprocessors_;
  std::uint64_t chases_ = 0;
  CUfunction write_ = Find("Write");
  CUfunction read_ = Find("Read");
  CUfunction copy_ = Find("Copy");
  CUfunction triad_ = Find("Triad");
  CUfunction digest_ = Find("Digest");
  CUfunction chase_ = Find("Chase");
  CUfunction increment_ = Find("Increment");
};

}  // namespace

std::unique_ptr<Kernels> LoadCudaKernels(int index) { return std::make_unique<CudaKernels>(index); }

}  // namespace rankbench
