#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "rankbench/benchmarks/training/data/decoder.h"
#include "rankbench/benchmarks/training/data/pipeline.h"

namespace rankbench {

// Resizing is LibTorch's work, which this folder does not include.
struct Resizer {
  // Writes `size` x `size` pixels, laid out like an Image's.
  std::function<void(const Image& image, int size, std::uint8_t* out)> resize;
  std::function<void()> start_thread = [] {};
};

class CpuDecoder final : public Decoder {
 public:
  CpuDecoder(const DataSet& data, const Pipeline& pipeline, Resizer resizer);

  std::size_t piece_size() const override;
  void StartThread() override { resizer_.start_thread(); }
  void Decode(std::size_t worker, std::span<DecodeItem> items, Bytes out) override;

 private:
  struct Scratch {
    Image image;
    std::vector<std::uint8_t> resized;
  };

  void Write(Scratch& scratch, std::byte* out) const;

  const DataSet& data_;
  Pipeline pipeline_;
  Resizer resizer_;
  std::vector<Scratch> scratch_;  // By worker.
};

}  // namespace rankbench
