// Every rank sends a buffer to the next one and receives from the one before.

#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/base/units.h"
#include "rankbench/fixtures/fixture.h"

using namespace rankbench;

class NeighborSwap : public Fixture {
  void AddCases(Suite& suite, const Case& registered) override {
    suite.AddSizes(registered, kKiB, 64 * kMiB);  // Or those of --sizes.
  }

  FamilyInfo Describe() const override { return {.counters = {AlgorithmBandwidth()}}; }
};

BENCHMARK_DEFINE_F(NeighborSwap, Ring)(benchmark::State& state) {
  const std::int64_t bytes = state.range(0);
  const int next = (rank() + 1) % ranks();
  const int previous = (rank() + ranks() - 1) % ranks();
  const Buffer sent = device().Allocate(Memory::kDevice, bytes);
  const Buffer received = device().Allocate(Memory::kDevice, bytes);
  Pattern::Noise(rank()).Fill(sent.bytes(), stream());
  Pattern::Poison().Fill(received.bytes(), stream());

  Communicator& ring = communicator();
  const auto swap = [&] {
    ring.SendReceive(sent.bytes(), next, received.bytes(), previous, stream());
  };
  const Measurement time = Time(state, {.operation = swap});

  state.counters["algbw_GBps"] = GigabytesPerSecond(bytes, time.seconds);
  Pattern::Noise(previous).Check(received.bytes(), stream(), "the neighbor's buffer");
}
BENCHMARK_REGISTER_F(NeighborSwap, Ring)->Name("neighbor_swap");
