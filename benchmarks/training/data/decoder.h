#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "rankbench/benchmarks/training/data/data_set.h"
#include "rankbench/common/backend/device.h"

namespace rankbench {

// A place in a batch.
struct DecodeItem {
  Sample sample = 0;
  std::string fault;  // Why it could not be decoded. Empty if it could.
};

struct GpuUse {
  double share = 0;      // Of the images so far, the part that the GPU decoded.
  bool engines = false;  // With its JPEG engines, and not its cores.
};

// Turns samples into the pixels of a batch.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // How many items a worker should take at a time.
  virtual std::size_t piece_size() const = 0;

  // A worker's thread calls it before anything else.
  virtual void StartThread() {}

  // Gives each item its pixels in `out`, or a fault, before it returns. Workers call it at the same
  // time, each with its own number. Without workers, the consumer calls it as worker 0.
  virtual void Decode(std::size_t worker, std::span<DecodeItem> items, Bytes out) = 0;

  // Empty for a decoder that uses no GPU.
  virtual std::optional<GpuUse> gpu_use() const { return std::nullopt; }
};

}  // namespace rankbench
