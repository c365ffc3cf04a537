#include "rankbench/benchmarks/training/data/synthetic.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

#include "rankbench/benchmarks/training/data/cifar_batch.h"
#include "rankbench/benchmarks/training/data/files.h"
#include "rankbench/benchmarks/training/data/jpeg_codec.h"

namespace rankbench {
namespace {

constexpr int kGeneratedClasses = 10;
constexpr int kQuality = 95;

// From -1 to 1.
float Noise(std::minstd_rand& random) {
  return static_cast<float>(random()) * (2.0F / static_cast<float>(std::minstd_rand::max())) - 1;
}

using Colour = std::array<float, kImageChannels>;

// A picture like clouds. As in a photograph, the finer a detail, the fainter and the grayer it is:
// each level enlarges the one above and adds noise.
std::vector<Colour> Clouds(int width, int height, float strength, std::minstd_rand& random) {
  std::vector<Colour> picture(static_cast<std::size_t>(width) * height, {118, 114, 104});
  if (width > 2 || height > 2) {
    const int coarse_width = width / 2 + 1;
    const auto coarse = Clouds(coarse_width, height / 2 + 1, strength * 1.25F, random);
    for (int y = 0; y < height; ++y) {
      const Colour* const upper = &coarse[static_cast<std::size_t>(y / 2) * coarse_width];
      const Colour* const lower = y % 2 == 0 ? upper : upper + coarse_width;
      for (int x = 0; x < width; ++x) {
        const int left = x / 2;
        const int right = (x + 1) / 2;
        for (int c = 0; c < kImageChannels; ++c) {
          picture[y * width + x][c] =
              (upper[left][c] + upper[right][c] + lower[left][c] + lower[right][c]) / 4;
        }
      }
    }
  }
  const float tint = strength * strength / 60;
  for (Colour& colour : picture) {
    const float light = strength * Noise(random);
    const float warmth = std::min(tint, strength) * Noise(random);
    colour = {colour[0] + light + warmth, colour[1] + light, colour[2] + light - warmth};
  }
  return picture;
}

Image Photograph(Extent extent, float grain, std::minstd_rand& random) {
  Image image;
  image.Reshape(extent.width, extent.height);
  auto out = image.pixels.begin();
  for (const Colour& colour : Clouds(extent.width, extent.height, grain, random)) {
    for (const float value : colour) {
      *out++ = static_cast<std::uint8_t>(std::clamp(value, 0.0F, 255.0F));
    }
  }
  return image;
}

// Half have one of a few common extents, and half have their own.
Extent ExtentOf(int index, std::minstd_rand& random) {
  constexpr auto kCommon =
      std::to_array<Extent>({{500, 375}, {500, 333}, {500, 375}, {375, 500}, {333, 500}});
  if (index % 2 == 0) return kCommon[index / 2 % kCommon.size()];
  return {500, 300 + static_cast<int>(random() % 200)};
}

Chroma ChromaOf(int index) {
  if (index % 50 == 7) return Chroma::kGray;
  return index % 9 < 7 ? Chroma::k444 : Chroma::k420;
}

}  // namespace

void WriteSyntheticCifar(const std::filesystem::path& folder, int images) {
  std::minstd_rand random(images);
  std::string records;
  for (int index = 0; index < images; ++index) {
    records += static_cast<char>(index % kCifarClasses);
    const Image image = Photograph({kCifarSide, kCifarSide}, 20, random);
    for (std::size_t c = 0; c < kImageChannels; ++c) {
      for (std::size_t at = c; at < kCifarImageBytes; at += kImageChannels) {
        records += static_cast<char>(image.pixels[at]);
      }
    }
  }
  WriteFile(folder / "data_batch_1.bin", records);
}

void WriteSyntheticImageNet(const std::filesystem::path& folder, int images) {
  std::minstd_rand random(images);
  for (int index = 0; index < images; ++index) {
    const Extent extent = ExtentOf(index, random);
    const Image image = Photograph(extent, static_cast<float>(4 + index % 11), random);
    WriteFile(folder / fmt::format("class{}/{:06}.JPEG", index % kGeneratedClasses, index),
              EncodeJpeg(image, ChromaOf(index), kQuality));
  }
}

}  // namespace rankbench
