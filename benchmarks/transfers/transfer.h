#pragma once

#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/backend/ring.h"
#include "rankbench/common/base/units.h"
#include "rankbench/fixtures/trial.h"

namespace rankbench {

inline constexpr std::size_t kSmallestCopy = 4 * kKiB;
inline constexpr std::size_t kLargestCopy = kGiB;

// The buffers of a copy from one kind of memory to another.
class Transfer {
 public:
  Transfer(Trial& trial, Memory to, Memory from, std::size_t bytes)
      : data_(Pattern::Noise(trial.rank(), static_cast<int>(from))),
        to_(trial.device(), to, bytes, Slots(trial.device(), to, from, bytes)),
        from_(trial.device(), from, bytes, to_.slots()) {
    Pattern::Poison().Fill(to_.all(), trial.stream());
    data_.Fill(from_.all(), trial.stream());
  }

  void Enqueue(Stream& stream) { stream.Copy(to_.Next(), from_.Next()); }

  // Checks what the timed copies left in the first slot.
  void Check(Stream& stream) {
    to_.Rewind();
    data_.Check(to_.current(), stream, "the copy");
  }

 private:
  // Across the bus, a buffer that outgrows the cache is not rotated, as in nvbandwidth.
  static std::size_t Slots(const Device& device, Memory to, Memory from, std::size_t bytes) {
    return to != from && bytes > device.cache_bytes() ? 1 : Ring::SlotsFor(device, bytes);
  }

  Pattern data_;
  Ring to_;
  Ring from_;
};

}  // namespace rankbench
