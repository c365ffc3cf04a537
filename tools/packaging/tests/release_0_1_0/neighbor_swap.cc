// Every rank sends a buffer to the next one and receives from the one before.

#include <string>

#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/base/units.h"
#include "rankbench/fixtures/suite.h"

using namespace rankbench;

static void Swap(std::size_t bytes, Trial& trial) {
  const int next = (trial.rank() + 1) % trial.ranks();
  const int previous = (trial.rank() + trial.ranks() - 1) % trial.ranks();
  Stream& stream = trial.stream();
  const Buffer sent = trial.device().Allocate(Memory::kDevice, bytes);
  const Buffer received = trial.device().Allocate(Memory::kDevice, bytes);
  Pattern::Noise(trial.rank()).Fill(sent.bytes(), stream);
  Pattern::Poison().Fill(received.bytes(), stream);

  Communicator& ring = trial.communicator();
  const auto swap = [&] {
    ring.SendReceive(sent.bytes(), next, received.bytes(), previous, stream);
  };
  const Measurement time = trial.Time({.operation = swap});

  trial.Count("algbw_GBps", GigabytesPerSecond(bytes, time.seconds));
  Pattern::Noise(previous).Check(received.bytes(), stream, "the neighbor's buffer");
}

static void AddSwaps(Suite& suite) {
  for (const std::size_t bytes : suite.Sizes(kKiB, 64 * kMiB)) {
    suite.Add("neighbor_swap/bytes:" + std::to_string(bytes), std::bind_front(Swap, bytes));
  }
}
RANKBENCH_FAMILY(AddSwaps);
