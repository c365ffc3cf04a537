#include "rankbench/benchmarks/training/pinning/nvjpeg_batch.h"

#include <c10/cuda/CUDAException.h>
#include <fmt/format.h>

#include <array>
#include <vector>

#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

void CheckNvjpeg(nvjpegStatus_t status, const char* call) {
  if (status == NVJPEG_STATUS_SUCCESS) return;
  if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) throw OutOfMemory("nvJPEG is out of memory");
  throw std::runtime_error(
      fmt::format("{} gave nvjpegStatus_t {}", call, static_cast<int>(status)));
}

#define RANKBENCH_CHECK_NVJPEG(call) CheckNvjpeg((call), #call)

nvjpegImage_t Destination(const GpuJpeg& jpeg) {
  nvjpegImage_t image = {};
  for (std::size_t c = 0; c < kImageChannels; ++c) {
    image.channel[c] = jpeg.planes + c * jpeg.extent.width * jpeg.extent.height;
    image.pitch[c] = jpeg.extent.width;
  }
  return image;
}

const unsigned char* Start(std::string_view file) {
  return reinterpret_cast<const unsigned char*>(file.data());
}

}  // namespace

NvjpegBatch::NvjpegBatch(int most_images, unsigned flags) {
  nvjpegHandle_t library = nullptr;
  const auto open = [&](nvjpegBackend_t backend) {
    return nvjpegCreateEx(backend, nullptr, nullptr, flags, &library);
  };
  has_engines_ = open(NVJPEG_BACKEND_HARDWARE) == NVJPEG_STATUS_SUCCESS;
  if (!has_engines_) RANKBENCH_CHECK_NVJPEG(open(NVJPEG_BACKEND_GPU_HYBRID));
  library_.reset(library);
  nvjpegJpegState_t state = nullptr;
  RANKBENCH_CHECK_NVJPEG(nvjpegJpegStateCreate(library, &state));
  state_.reset(state);
  // With a hint of any size, the engines' buffers come from a pool. Freeing one would otherwise
  // wait for the whole GPU.
  if (has_engines_) {
    RANKBENCH_CHECK_NVJPEG(nvjpegDecodeBatchedPreAllocate(library, state, most_images, 1, 1,
                                                          NVJPEG_CSS_444, NVJPEG_OUTPUT_RGB));
  }
}

NvjpegBatch::Header NvjpegBatch::NewHeader() const {
  nvjpegJpegStream_t header = nullptr;
  RANKBENCH_CHECK_NVJPEG(nvjpegJpegStreamCreate(library_.get(), &header));
  return {header, nvjpegJpegStreamDestroy};
}

bool NvjpegBatch::Supports(std::string_view file, Header& header) const {
  int objections = -1;
  return nvjpegJpegStreamParseHeader(library_.get(), Start(file), file.size(), header.get()) ==
             NVJPEG_STATUS_SUCCESS &&
         nvjpegDecodeBatchedSupported(library_.get(), header.get(), &objections) ==
             NVJPEG_STATUS_SUCCESS &&
         objections == 0;
}

bool NvjpegBatch::HasSubsampledChroma(std::string_view file) const {
  int components = 0;
  nvjpegChromaSubsampling_t chroma = NVJPEG_CSS_UNKNOWN;
  std::array<int, NVJPEG_MAX_COMPONENT> widths = {};
  std::array<int, NVJPEG_MAX_COMPONENT> heights = {};
  const nvjpegStatus_t status =
      nvjpegGetImageInfo(library_.get(), Start(file), file.size(), &components, &chroma,
                         widths.data(), heights.data());
  return status != NVJPEG_STATUS_SUCCESS || (chroma != NVJPEG_CSS_444 && chroma != NVJPEG_CSS_GRAY);
}

bool NvjpegBatch::Decode(std::span<const GpuJpeg> jpegs, cudaStream_t stream) {
  if (jpegs.empty()) return true;
  std::vector<const unsigned char*> files;
  std::vector<std::size_t> sizes;
  std::vector<nvjpegImage_t> images;
  for (const GpuJpeg& jpeg : jpegs) {
    files.push_back(Start(jpeg.file));
    sizes.push_back(jpeg.file.size());
    images.push_back(Destination(jpeg));
  }
  const std::scoped_lock lock(state_mutex_);
  RANKBENCH_CHECK_NVJPEG(nvjpegDecodeBatchedInitialize(
      library_.get(), state_.get(), static_cast<int>(jpegs.size()), 1, NVJPEG_OUTPUT_RGB));
  const nvjpegStatus_t status = nvjpegDecodeBatched(library_.get(), state_.get(), files.data(),
                                                    sizes.data(), images.data(), stream);
  // The state is in use until then.
  C10_CUDA_CHECK(cudaStreamSynchronize(stream));
  if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) CheckNvjpeg(status, "nvjpegDecodeBatched");
  return status == NVJPEG_STATUS_SUCCESS;
}

}  // namespace rankbench
