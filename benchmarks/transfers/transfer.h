#pragma once

#include "rankbench/benchmarks/transfer_buffers.h"
#include "rankbench/common/backend/kernels.h"
#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/backend/ring.h"
#include "rankbench/common/base/units.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {

// A fixture whose argument is the size of a buffer.
class TransferFixture : public Fixture {
 public:
  static constexpr std::size_t kSmallest = 4 * kKiB;
  static constexpr std::size_t kLargest = kGiB;

  void AddCases(Suite& suite, const Case& registered) override {
    suite.AddSizes(registered, kSmallest, kLargest);
  }

  FamilyInfo Describe() const override { return {.counters = {AlgorithmBandwidth()}}; }
};

// The buffers of a copy from one kind of memory to another.
class CopyBuffers : public TransferBuffers {
 public:
  CopyBuffers(const Fixture& fixture, Memory to, Memory from, std::size_t bytes)
      : TransferBuffers(fixture, TransferEnd{from, Data(fixture, from)},
                        TransferEnd{to, Data(fixture, from)}, bytes,
                        Slots(fixture.device(), to, from, bytes)) {}

  void Enqueue(Stream& stream) { stream.Copy(NextTarget(), NextSource()); }
  void Enqueue(Kernels& kernels, Stream& stream) {
    kernels.Copy(NextTarget(), NextSource(), stream);
  }

 private:
  static Pattern Data(const Fixture& fixture, Memory from) {
    return Pattern::Noise(fixture.rank(), static_cast<int>(from));
  }

  // Across the bus, a buffer that outgrows the cache is not rotated, as in nvbandwidth.
  static std::size_t Slots(const Device& device, Memory to, Memory from, std::size_t bytes) {
    return to != from && bytes > device.cache_bytes() ? 1 : Ring::SlotsFor(device, bytes);
  }
};

}  // namespace rankbench
