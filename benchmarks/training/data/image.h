#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "rankbench/common/base/units.h"

namespace rankbench {

inline constexpr int kImageChannels = 3;
inline constexpr std::size_t kMaxPixels = 100'000'000;
inline constexpr std::size_t kMaxImageFileBytes = 512 * kMiB;

struct Image {
  int width = 0;
  int height = 0;
  std::vector<std::uint8_t> pixels;  // Row after row of red, green, blue.
  bool repaired = false;             // The file is damaged, so decoders may differ on it.

  // Keeps the allocation for the next image. Throws InputError past kMaxPixels.
  void Reshape(std::size_t new_width, std::size_t new_height);

  std::uint8_t* Line(std::size_t y) { return pixels.data() + y * width * kImageChannels; }
};

enum class ImageFormat { kJpeg, kPng, kOther };

// Told by the first 8 bytes: ImageNet has a PNG named ".JPEG".
ImageFormat FormatOf(std::string_view file);

// Gives the pixels of Pillow's convert("RGB"). Throws InputError with the cause.
void DecodeImage(std::string_view file, Image& image);

}  // namespace rankbench
