// host_speed: fixed work that touches no GPU and no driver. On a shared machine the host's own
// speed drifts, and with it every row that waits for the CPU. These rows say by how much.

#include <array>
#include <cstring>
#include <numeric>

#include "rankbench/benchmarks/transfer_buffers.h"
#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

class HostSpeed : public Fixture {
 public:
  FamilyInfo Describe() const override {
    return {.counters = {AlgorithmBandwidth()}, .reference = true};
  }
};

// The work must stay the same in every release, Scramble's included. Like a driver's code it is
// loads, stores and branches within the core's caches, and so it slows down when another thread
// shares the core.
struct Tallies {
  static constexpr std::size_t kSteps = 16'384;

  void Count() {
    for (std::size_t step = 0; step < kSteps; ++step) {
      ++counts[Scramble(0, 0, step) % counts.size()];
    }
    counted += kSteps;
  }

  std::array<std::uint64_t, 4096> counts = {};
  std::uint64_t counted = 0;
};

BENCHMARK_DEFINE_F(HostSpeed, Cpu)(benchmark::State& state) {
  auto& tallies = Keep<Tallies>();
  Time(state, {.operation = [&] { tallies.Count(); }, .wait = [] {}});
  if (std::reduce(tallies.counts.begin(), tallies.counts.end()) != tallies.counted) {
    throw WrongData("the CPU miscounted");
  }
}
BENCHMARK_REGISTER_F(HostSpeed, Cpu)->Name("host_speed/cpu");

// The buffers outgrow a core's share of the caches.
constexpr std::size_t kMemcpySlots = 16;

BENCHMARK_DEFINE_F(HostSpeed, Memcpy)(benchmark::State& state) {
  const std::int64_t bytes = state.range(0);
  const TransferEnd end = {Memory::kPageable, Pattern::Noise(rank())};
  auto& buffers = Keep<TransferBuffers>(*this, end, end, bytes, kMemcpySlots);
  if (checks_data()) buffers.Poison();
  const auto copy = [&] {
    std::memcpy(buffers.NextTarget().data(), buffers.NextSource().data(), bytes);
  };
  const Measurement time = Time(state, {.operation = copy, .wait = [] {}});
  state.counters["bytes"] = static_cast<double>(bytes);
  state.counters["algbw_GBps"] = GigabytesPerSecond(bytes, time.seconds);
  if (checks_data()) buffers.Check("the copy");
}
BENCHMARK_REGISTER_F(HostSpeed, Memcpy)->Name("host_speed/memcpy")->ArgName("bytes")->Arg(4 * kMiB);

}  // namespace
}  // namespace rankbench
