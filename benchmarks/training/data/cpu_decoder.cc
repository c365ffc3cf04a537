#include "rankbench/benchmarks/training/data/cpu_decoder.h"

#include <algorithm>
#include <cstring>

#include "rankbench/common/base/error.h"

namespace rankbench {
namespace {

void NormalizeToPlanes(std::span<const std::uint8_t> pixels, float* planes) {
  const std::size_t count = pixels.size() / kImageChannels;
  for (std::size_t c = 0; c < kImageChannels; ++c) {
    for (std::size_t i = 0; i < count; ++i) {
      *planes++ = static_cast<float>(pixels[i * kImageChannels + c]) * kPixelScale + kPixelShift;
    }
  }
}

}  // namespace

CpuDecoder::CpuDecoder(const DataSet& data, const Pipeline& pipeline, Resizer resizer)
    : data_(data),
      pipeline_(pipeline),
      resizer_(std::move(resizer)),
      scratch_(std::max(pipeline.workers, 1)) {}

// All workers share a batch, in pieces small enough to even out images of unequal cost. So the
// ring is as short for 64 workers as for one.
std::size_t CpuDecoder::piece_size() const {
  return std::max<std::size_t>(pipeline_.batch_size / (4 * scratch_.size()), 1);
}

void CpuDecoder::Decode(std::size_t worker, std::span<DecodeItem> items, Bytes out) {
  Scratch& scratch = scratch_[worker];
  for (std::size_t i = 0; i < items.size(); ++i) {
    try {
      data_.Load(items[i].sample, scratch.image);
      Write(scratch, &out[i * pipeline_.image_bytes()]);
    } catch (const InputError& error) {
      items[i].fault = error.what();
    }
  }
}

void CpuDecoder::Write(Scratch& scratch, std::byte* out) const {
  const Image& image = scratch.image;
  const int size = pipeline_.image_size;
  const bool fits = image.width == size && image.height == size;
  if (pipeline_.sends_floats()) {
    scratch.resized.resize(pipeline_.image_values());
    if (!fits) resizer_.resize(image, size, scratch.resized.data());
    NormalizeToPlanes(fits ? image.pixels : scratch.resized, reinterpret_cast<float*>(out));
  } else if (fits) {
    std::memcpy(out, image.pixels.data(), image.pixels.size());
  } else {
    resizer_.resize(image, size, reinterpret_cast<std::uint8_t*>(out));
  }
}

}  // namespace rankbench
