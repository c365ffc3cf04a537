#pragma once

#include <deque>
#include <vector>

#include "rankbench/benchmarks/training/pinning/nvjpeg_batch.h"

namespace rankbench {

// The batched decoders of all workers, and which of them takes a file. Workers call it at the same
// time, each with its own number.
class NvjpegPool {
 public:
  NvjpegPool(int workers, int most_images);

  bool has_engines() const { return decoders_.front().has_engines(); }

  bool Supports(std::size_t worker, std::string_view file);

  // As NvjpegBatch::Decode.
  bool Decode(std::size_t worker, std::span<const GpuJpeg> jpegs, cudaStream_t stream);

 private:
  std::deque<NvjpegBatch> decoders_;
  std::vector<NvjpegBatch::Header> headers_;
};

}  // namespace rankbench
