
#include "rankbench/common/backend/cuda/check.h"
#include "rankbench/common/backend/cuda/cuda_device.h"
#include "rankbench/common/backend/cuda/kernel_source.h"

namespace rankbench {
namespace {

// It divides the threads of a multiprocessor on every architecture, so none stays empty.
constexpr unsigned kBlockThreads = 512;

unsigned CountMultiprocessors(int index) {
  int count = 0;
  RANKBENCH_CHECK(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, index));
  return count;
}

class CudaKernels final : public Kernels {
 public:
  explicit CudaKernels(int index)
      : program_(LoadCudaProgram(index, kKernelSource)),
        multiprocessors_(CountMultiprocessors(index)) {}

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

  void Increment(Bytes count, Stream& stream) override {
    Launch(increment_, {}, stream, count.data());
  }

 private:
  static std::size_t VectorsIn(ConstBytes memory) { return memory.size() / kVectorBytes; }

  static Grid Covering(ConstBytes memory) {
    return {static_cast<unsigned>(VectorsIn(memory) / kBlockThreads + 1), kBlockThreads};
  }

  static void Launch(const GpuKernel& kernel, Grid grid, Stream& stream, auto... arguments) {
    static_assert(((sizeof arguments == sizeof(std::uint64_t)) && ...));
    kernel(grid, stream.native_handle(), arguments...);
  }

  std::unique_ptr<GpuProgram> program_;
  unsigned multiprocessors_;
  std::uint64_t chases_ = 0;
  GpuKernel write_ = program_->Find("Write");
  GpuKernel read_ = program_->Find("Read");
  GpuKernel copy_ = program_->Find("Copy");
  GpuKernel triad_ = program_->Find("Triad");
  GpuKernel digest_ = program_->Find("Digest");
  GpuKernel chase_ = program_->Find("Chase");
  GpuKernel increment_ = program_->Find("Increment");
};

}  // namespace

std::unique_ptr<Kernels> LoadCudaKernels(int index) { return std::make_unique<CudaKernels>(index); }

}  // namespace rankbench
