// pinning_cost: what it takes to get pinned memory. Giving it back is off the clock.

#include <optional>

#include "rankbench/benchmarks/transfers/transfer.h"

namespace rankbench {
namespace {

// Both pin once before they are timed: a rank that runs out of memory in Time cannot skip alone.

struct Allocation {
  Allocation(Device& device, std::size_t bytes) : buffer(device.Allocate(Memory::kPinned, bytes)) {}

  std::optional<Buffer> buffer;
};

struct Pages {
  Pages(Device& device, std::size_t bytes) : buffer(device.Allocate(Memory::kPageable, bytes)) {
    Pattern::Poison().Fill(buffer.bytes(), device.stream());
    device.Pin(buffer.bytes());
  }

  Buffer buffer;
};

class PinningCost : public TransferFixture {
 protected:
  void Report(benchmark::State& state, Bytes pinned, const Measurement& time) {
    state.counters["bytes"] = static_cast<double>(pinned.size());
    state.counters["algbw_GBps"] = GigabytesPerSecond(pinned.size(), time.seconds);
    if (!checks_data()) return;
    const Pattern data = Pattern::Noise(rank());
    data.Fill(pinned, stream());
    data.Check(pinned, stream(), "the pinned memory");
  }
};

// The driver pins blocks of 2 MiB, and serves a smaller size from any that has room, in a hundredth
// of the time. Later benchmarks keep such blocks.
class AllocationCost : public PinningCost {
  void AddCases(Suite& suite, const Case& registered) override {
    for (const std::size_t bytes : suite.Sizes(kSmallest, kLargest)) {
      suite.Add(registered.With("bytes", bytes)).uninterrupted = bytes < 2 * kMiB;
    }
  }
};

BENCHMARK_DEFINE_F(AllocationCost, Allocate)(benchmark::State& state) {
  const std::int64_t bytes = state.range(0);
  std::optional<Buffer>& buffer = Keep<Allocation>(device(), bytes).buffer;
  buffer.reset();
  const Measurement time =
      Time(state, {.operation = [&] { buffer = device().Allocate(Memory::kPinned, bytes); },
                   .wait = [] {},
                   .reset = [&] { buffer.reset(); }});
  Report(state, buffer->bytes(), time);
  buffer.reset();
}
BENCHMARK_REGISTER_F(AllocationCost, Allocate)->Name("pinning_cost/allocate");

// The pages exist already, so this is the cost of locking and mapping them alone.
BENCHMARK_DEFINE_F(PinningCost, Register)(benchmark::State& state) {
  const Bytes pages = Keep<Pages>(device(), state.range(0)).buffer.bytes();
  Lease pin;
  const Measurement time = Time(state, {.operation = [&] { pin = device().Pin(pages); },
                                        .wait = [] {},
                                        .reset = [&] { pin.reset(); }});
  Report(state, pages, time);
}
BENCHMARK_REGISTER_F(PinningCost, Register)->Name("pinning_cost/register");

}  // namespace
}  // namespace rankbench
