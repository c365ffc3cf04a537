// bidirectional_copy: to the device and back at once, on two streams.

#include <algorithm>
#include <array>

#include "rankbench/benchmarks/transfers/transfer.h"
#include "rankbench/common/base/statistics.h"

namespace rankbench {
namespace {

constexpr std::int64_t kMostMarkedCopies = 32;

struct Direction {
  const char* counter;
  CopyBuffers transfer;
  std::unique_ptr<Stream> stream;
};

struct BothWays {
  BothWays(const Fixture& fixture, std::size_t bytes)
      : ways{{{"h2d_GBps",
               {fixture, Memory::kDevice, Memory::kPinned, bytes},
               fixture.device().NewStream()},
              {"d2h_GBps",
               {fixture, Memory::kPinned, Memory::kDevice, bytes},
               fixture.device().NewStream()}}} {}

  void Enqueue() {
    for (Direction& way : ways) way.transfer.Enqueue(*way.stream);
  }

  void Wait() {
    for (Direction& way : ways) way.stream->Wait();
  }

  // The host sees only when both directions have ended, so events time each of them. They would
  // slow the timed copies down, and so get `copies` of their own.
  std::array<double, 2> SecondsOfEach(std::int64_t copies) {
    std::array<std::vector<double>, 2> seconds;
    for (; copies > 0; --copies) {
      std::array<std::unique_ptr<Event>, 2> starts;
      std::array<std::unique_ptr<Event>, 2> ends;
      for (const int i : {0, 1}) {
        starts[i] = ways[i].stream->Record();
        ways[i].transfer.Enqueue(*ways[i].stream);
        ends[i] = ways[i].stream->Record();
      }
      Wait();
      for (const int i : {0, 1}) seconds[i].push_back(ends[i]->SecondsSince(*starts[i]));
    }
    return {Mean(seconds[0]), Mean(seconds[1])};
  }

  std::array<Direction, 2> ways;
};

class BidirectionalCopy : public TransferFixture {
  FamilyInfo Describe() const override {
    return {.counters = {AlgorithmBandwidth({{.rate = LineRate::kHostLink, .factor = 2}})}};
  }
};

BENCHMARK_DEFINE_F(BidirectionalCopy, Pinned)(benchmark::State& state) {
  const std::int64_t bytes = state.range(0);
  auto& both = Keep<BothWays>(*this, bytes);
  for (Direction& way : both.ways) {
    if (checks_data()) way.transfer.Poison();
  }

  const Measurement time =
      Time(state, {.operation = [&] { both.Enqueue(); }, .wait = [&] { both.Wait(); }});

  state.counters["bytes"] = static_cast<double>(bytes);
  state.counters["algbw_GBps"] = GigabytesPerSecond(2 * bytes, time.seconds);
  const auto seconds = both.SecondsOfEach(std::min(time.iterations / 4 + 1, kMostMarkedCopies));
  for (const int i : {0, 1}) {
    state.counters[both.ways[i].counter] = GigabytesPerSecond(bytes, group().Max(seconds[i]));
  }
  for (Direction& way : both.ways) {
    if (checks_data()) way.transfer.Check("the copy");
  }
}
BENCHMARK_REGISTER_F(BidirectionalCopy, Pinned)->Name("bidirectional_copy/pinned");

}  // namespace
}  // namespace rankbench
