#include "rankbench/benchmarks/training/data/image.h"

#include <fmt/format.h>

#include "rankbench/benchmarks/training/data/jpeg_codec.h"
#include "rankbench/benchmarks/training/data/png_codec.h"
#include "rankbench/common/base/error.h"

namespace rankbench {

void Image::Reshape(std::size_t new_width, std::size_t new_height) {
  if (new_width * new_height > kMaxPixels) {
    throw InputError(
        fmt::format("{}x{} is past the limit of {} pixels", new_width, new_height, kMaxPixels));
  }
  width = static_cast<int>(new_width);
  height = static_cast<int>(new_height);
  pixels.resize(new_width * new_height * kChannels);
  repaired = false;
}

ImageFormat FormatOf(std::string_view file) {
  if (file.starts_with("\xff\xd8\xff")) return ImageFormat::kJpeg;
  if (file.starts_with("\x89PNG\r\n\x1a\n")) return ImageFormat::kPng;
  return ImageFormat::kOther;
}

void DecodeImage(std::string_view file, Image& image) {
  switch (FormatOf(file)) {
    case ImageFormat::kJpeg:
      return DecodeJpeg(file, image);
    case ImageFormat::kPng:
      return DecodePng(file, image);
    case ImageFormat::kOther:
      throw InputError("neither JPEG nor PNG");
  }
}

}  // namespace rankbench
