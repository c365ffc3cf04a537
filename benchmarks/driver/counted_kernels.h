#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <vector>

#include "rankbench/common/backend/kernels.h"

namespace rankbench {

// Kernels on the device's main stream that do nothing but count that they ran.
//
// A kernel ends once its write has arrived, which takes longer for some addresses than for others.
// So the kernels take turns on many counts, each in a page of its own.
class CountedKernels {
 public:
  // Throws Skip. It runs one, so that the driver has loaded the kernel before anything is measured.
  explicit CountedKernels(Device& device)
      : kernels_(device.kernels()),
        stream_(device.stream()),
        counts_(device.Allocate(Memory::kDevice, kCounts * kPageBytes)) {
    Launch();
    Reset();
  }

  void Launch() {
    kernels_.Increment(counts_.bytes().subspan(next_++ % kCounts * kPageBytes), stream_);
  }

  // Both wait for the stream. Check throws WrongData unless so many ran since Reset.
  void Reset() {
    const std::vector<std::byte> zeros(kCounts * kPageBytes);
    stream_.Copy(counts_.bytes(), zeros);
    stream_.Wait();
  }
  void Check(std::uint64_t launched) const {
    std::vector<std::uint64_t> words(kCounts * kPageBytes / sizeof(std::uint64_t));
    stream_.Copy(std::as_writable_bytes(std::span(words)), counts_.bytes());
    stream_.Wait();
    if (const std::uint64_t count = std::reduce(words.begin(), words.end()); count != launched) {
      throw WrongData(std::to_string(count) + " kernels ran where " + std::to_string(launched) +
                      " were launched");
    }
  }

 private:
  static constexpr std::size_t kCounts = 32;
  static constexpr std::size_t kPageBytes = 4096;

  Kernels& kernels_;
  Stream& stream_;
  Buffer counts_;
  std::size_t next_ = 0;
};

}  // namespace rankbench
