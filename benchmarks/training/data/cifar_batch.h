#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/benchmarks/training/data/image.h"

namespace rankbench {

inline constexpr int kCifarClasses = 10;
inline constexpr std::size_t kCifarSide = 32;
inline constexpr std::size_t kCifarImageBytes = kImageChannels * kCifarSide * kCifarSide;

// One file of CIFAR-10. The pixels stay in the file's bytes, which must outlive it.
struct CifarBatch {
  std::vector<std::uint8_t> labels;
  std::string_view pixels;
  std::size_t image_stride = kCifarImageBytes;
  std::size_t value_stride = 1;
  std::shared_ptr<const std::string> storage;  // Of `pixels`, where the file had them encoded.

  void Load(std::size_t index, Image& image) const;
};

// Reads the binary version or the pickle, told by content. Throws InputError with the cause.
CifarBatch ParseCifarBatch(std::string_view file);

}  // namespace rankbench
