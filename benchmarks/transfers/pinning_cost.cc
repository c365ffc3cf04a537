// pinning_cost: what it takes to get pinned memory. Giving it back is off the clock.

#include <fmt/format.h>

#include <optional>

#include "rankbench/benchmarks/transfers/transfer.h"
#include "rankbench/fixtures/suite.h"

namespace rankbench {
namespace {

void Report(Trial& trial, Bytes pinned, const Measurement& time) {
  trial.Count("bytes", static_cast<double>(pinned.size()));
  trial.Count("algbw_GBps", GigabytesPerSecond(pinned.size(), time.seconds));
  const Pattern data = Pattern::Noise(trial.rank());
  data.Fill(pinned, trial.stream());
  data.Check(pinned, trial.stream(), "the pinned memory");
}

// Both try once before they time: a rank that runs out of memory while timing cannot skip alone.

void Allocate(std::size_t bytes, Trial& trial) {
  Device& device = trial.device();
  device.Allocate(Memory::kPinned, bytes);
  std::optional<Buffer> buffer;
  const Measurement time =
      trial.Time({.operation = [&] { buffer = device.Allocate(Memory::kPinned, bytes); },
                  .wait = [] {},
                  .reset = [&] { buffer.reset(); }});
  Report(trial, buffer->bytes(), time);
}

// The pages exist already, so this is the cost of locking and mapping them alone.
void Register(std::size_t bytes, Trial& trial) {
  Device& device = trial.device();
  const Buffer buffer = device.Allocate(Memory::kPageable, bytes);
  Pattern::Poison().Fill(buffer.bytes(), trial.stream());
  device.Pin(buffer.bytes());
  Lease pin;
  const Measurement time = trial.Time({.operation = [&] { pin = device.Pin(buffer.bytes()); },
                                       .wait = [] {},
                                       .reset = [&] { pin.reset(); }});
  Report(trial, buffer.bytes(), time);
}

void AddPinningCosts(Suite& suite) {
  for (const auto& [name, body] :
       {std::pair("allocate", &Allocate), std::pair("register", &Register)}) {
    for (const std::size_t bytes : suite.Sizes(kSmallestCopy, kLargestCopy)) {
      suite.Add(fmt::format("pinning_cost/{}/bytes:{}", name, bytes), std::bind_front(body, bytes));
    }
  }
}
RANKBENCH_FAMILY(AddPinningCosts);

}  // namespace
}  // namespace rankbench
