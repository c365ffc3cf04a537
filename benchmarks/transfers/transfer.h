#pragma once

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
class CopyBuffers {
 public:
  CopyBuffers(const Fixture& fixture, Memory to, Memory from, std::size_t bytes)
      : data_(Pattern::Noise(fixture.rank(), static_cast<int>(from))),
        to_(fixture.device(), to, bytes, Slots(fixture.device(), to, from, bytes)),
        from_(fixture.device(), from, bytes, to_.slots()) {
    Pattern::Poison().Fill(to_.all(), fixture.stream());
    data_.Fill(from_.all(), fixture.stream());
  }

  void Enqueue(Stream& stream) { stream.Copy(to_.Next(), from_.Next()); }
  void Enqueue(Kernels& kernels, Stream& stream) { kernels.Copy(to_.Next(), from_.Next(), stream); }

  // Before copies that are to be checked: poisons the first slot, and goes back to it.
  void Poison(Stream& stream) {
    to_.Rewind();
    from_.Rewind();
    Pattern::Poison().Fill(to_.current(), stream);
  }

  // Checks what the copies since then left in the first slot.
  void Check(Stream& stream) {
    to_.Rewind();
    from_.Rewind();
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
