#pragma once

#include <nvjpeg.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include "rankbench/benchmarks/training/data/jpeg_codec.h"

namespace rankbench {

// A JPEG file in pinned memory, and where on the GPU its three planes go.
struct GpuJpeg {
  std::string_view file;
  Extent extent;
  std::uint8_t* planes = nullptr;
};

template <typename T>
using NvjpegOwner = std::unique_ptr<T, nvjpegStatus_t (*)(T*)>;

// A batched decoder on the current GPU, at which threads take turns. It uses the GPU's JPEG engines
// if it can.
class NvjpegBatch {
 public:
  // Where nvJPEG parses a file's header. Each thread needs its own.
  using Header = NvjpegOwner<nvjpegJpegStream>;

  // `flags` are nvjpegCreateEx's.
  NvjpegBatch(int most_images, unsigned flags);

  bool has_engines() const { return has_engines_; }

  Header NewHeader() const;
  bool Supports(std::string_view file, Header& header) const;
  bool HasSubsampledChroma(std::string_view file) const;

  // Returns when the planes are written, or false if nvJPEG refuses a file. The engines do not wait
  // for what is on the stream, so the caller must have waited for all work on the planes.
  bool Decode(std::span<const GpuJpeg> jpegs, cudaStream_t stream);

 private:
  bool has_engines_ = false;
  NvjpegOwner<nvjpegHandle> library_ = {nullptr, nvjpegDestroy};
  NvjpegOwner<nvjpegJpegState> state_ = {nullptr, nvjpegJpegStateDestroy};
  std::mutex state_mutex_;
};

}  // namespace rankbench
