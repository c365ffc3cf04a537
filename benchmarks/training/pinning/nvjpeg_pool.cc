#include "rankbench/benchmarks/training/pinning/nvjpeg_pool.h"

namespace rankbench {
namespace {

// As libjpeg does. Without it, 4:2:0 images differ at coloured edges.
constexpr unsigned kInterpolateChroma = NVJPEG_FLAGS_UPSAMPLING_WITH_INTERPOLATION;

}  // namespace

// When it interpolates chroma, a decoder on the engines frees and allocates memory wherever files
// with and without subsampling alternate, which makes it several times as slow. So each kind has a
// decoder, and the two keep the engines busy. Without engines, each worker has one.
NvjpegPool::NvjpegPool(int workers, int most_images) {
  decoders_.emplace_back(most_images, kInterpolateChroma);
  if (has_engines()) {
    decoders_.emplace_back(most_images, NVJPEG_FLAGS_DEFAULT);
  } else {
    while (std::ssize(decoders_) < workers) decoders_.emplace_back(most_images, kInterpolateChroma);
  }
  while (std::ssize(headers_) < workers) headers_.push_back(decoders_.front().NewHeader());
}

bool NvjpegPool::Supports(std::size_t worker, std::string_view file) {
  return decoders_.front().Supports(file, headers_[worker]);
}

bool NvjpegPool::Decode(std::size_t worker, std::span<const GpuJpeg> jpegs, cudaStream_t stream) {
  if (!has_engines()) return decoders_[worker].Decode(jpegs, stream);
  std::vector<GpuJpeg> subsampled;
  std::vector<GpuJpeg> others;
  for (const GpuJpeg& jpeg : jpegs) {
    (decoders_.front().HasSubsampledChroma(jpeg.file) ? subsampled : others).push_back(jpeg);
  }
  return decoders_.front().Decode(subsampled, stream) && decoders_.back().Decode(others, stream);
}

}  // namespace rankbench
