#pragma once

#include <cstdint>
#include <string>

#include "rankbench/common/backend/kernels.h"

namespace rankbench {

// Kernels on the device's main stream that do nothing but count that they ran.
class CountedKernels {
 public:
  // Throws Skip. It runs one, so that the driver has loaded the kernel before anything is measured.
  explicit CountedKernels(Device& device)
      : kernels_(device.kernels()), stream_(device.stream()), ran_(device) {
    Launch();
    Reset();
  }

  void Launch() { kernels_.Increment(ran_, stream_); }

  // Both wait for the stream. Check throws WrongData unless so many ran since Reset.
  void Reset() { ran_.Set(0, stream_); }
  void Check(std::uint64_t launched) const {
    if (const std::uint64_t count = ran_.Get(stream_); count != launched) {
      throw WrongData(std::to_string(count) + " kernels ran where " + std::to_string(launched) +
                      " were launched");
    }
  }

 private:
  Kernels& kernels_;
  Stream& stream_;
  DeviceWord ran_;
};

}  // namespace rankbench
