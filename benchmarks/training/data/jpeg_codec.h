#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rankbench/benchmarks/training/data/image.h"

namespace rankbench {

// Throws InputError with the cause.
void DecodeJpeg(std::string_view file, Image& image);

struct Extent {
  int width = 0;
  int height = 0;

  auto operator<=>(const Extent&) const = default;
};

// The extent of a JPEG on which all decoders agree: whole, in one scan, and gray or YCbCr. Empty
// for any other file. Reads only the header and the end.
std::optional<Extent> ExtentOfPlainJpeg(std::string_view file);

enum class Chroma { k444, k420, kGray };

std::string EncodeJpeg(const Image& image, Chroma chroma, int quality);

}  // namespace rankbench
