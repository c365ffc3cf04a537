#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "rankbench/benchmarks/training/data/image.h"

namespace rankbench {

// Each differs from the one before it in one thing.
enum class LoadMode {
  kPageable,     // Float batches in pageable memory, and a blocking copy.
  kPinned,       // A pinning thread copies them into pinned memory, and the copy does not block.
  kOverlapped,   // Copies have their own stream, and start as soon as a batch is ready.
  kTuned,        // Workers write bytes straight into pinned memory, and the device converts them.
  kTunedNvjpeg,  // The device decodes too.
};

inline constexpr std::array kLoadModes = {LoadMode::kPageable, LoadMode::kPinned,
                                          LoadMode::kOverlapped, LoadMode::kTuned,
                                          LoadMode::kTunedNvjpeg};

constexpr std::string_view NameOf(LoadMode mode) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"pageable", "pinned", "overlapped", "tuned", "tuned_nvjpeg"});
  return kNames.at(static_cast<std::size_t>(mode));
}

// A model sees a byte as byte * kPixelScale + kPixelShift, from -1 to 1.
inline constexpr float kPixelScale = 2.0F / 255;
inline constexpr float kPixelShift = -1;

struct Pipeline {
  LoadMode mode = LoadMode::kPageable;
  int image_size = 0;
  int batch_size = 0;
  int workers = 0;

  // If so, an image is three planes of normalized floats; if not, it is laid out like an Image.
  bool sends_floats() const { return mode < LoadMode::kTuned; }

  std::size_t image_values() const { return std::size_t{kImageChannels} * image_size * image_size; }
  std::size_t image_bytes() const { return image_values() * (sends_floats() ? sizeof(float) : 1); }

  bool operator==(const Pipeline&) const = default;
};

}  // namespace rankbench
