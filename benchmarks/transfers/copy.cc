// h2d_copy, d2h_copy, d2d_copy. All ranks copy at once, so a link that they share shows.

#include <algorithm>

#include "rankbench/benchmarks/alone.h"
#include "rankbench/benchmarks/transfers/transfer.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

// An idle GPU slows its clocks and its link, so they get time to come up to speed.
constexpr std::int64_t kWarmUpBytes = 256 * kMiB;
constexpr std::int64_t kMostWarmUp = 32;

// Of the core and health presets. The largest fills C2C, and is quick to pin.
constexpr std::size_t kPresetSmallest = 64 * kKiB;
constexpr std::size_t kPresetLargest = 256 * kMiB;

class Copy : public TransferFixture {
 public:
  FamilyInfo Describe() const override {
    return {.counters =
                {AlgorithmBandwidth(CopyLimits()),
                 {.name = "GBps", .unit = "GB/s", .better = Better::kHigher, .title = "own rate"}},
            .health = true,
            .core = true};
  }

  void AddCases(Suite& suite, const Case& registered) override {
    if (!suite.health() && !suite.core()) return TransferFixture::AddCases(suite, registered);
    if (suite.health() ? registered.name.ends_with("/pinned")
                       : registered.name.starts_with("h2d")) {
      suite.AddSizes(registered, kPresetSmallest, kPresetLargest);
    }
  }

 protected:
  // By the host's clock, up to completion: device events would miss the staging of pageable memory.
  void Measure(benchmark::State& state, Memory to, Memory from) {
    const std::int64_t bytes = state.range(0);
    Stream& main = stream();
    auto& transfer = Keep<CopyBuffers>(*this, to, from, bytes);
    if (checks_data()) transfer.Poison();

    const Measurement time =
        Time(state, {.operation = [&] { transfer.Enqueue(main); },
                     .warm_up = backend().gpu() ? std::min(kWarmUpBytes / bytes, kMostWarmUp) : 0});

    state.counters["bytes"] = static_cast<double>(bytes);
    state.counters["algbw_GBps"] = GigabytesPerSecond(bytes, time.seconds);
    CountPerRank(state, "GBps", GigabytesPerSecond(bytes, time.own_p50_seconds));
    if (to != from) CountRanksAlone(*this, state, bytes, time, [&] { transfer.Enqueue(main); });
    if (checks_data()) transfer.Check("the copy");
  }
};

BENCHMARK_DEFINE_F(Copy, PageableToDevice)(benchmark::State& state) {
  Measure(state, Memory::kDevice, Memory::kPageable);
}
BENCHMARK_REGISTER_F(Copy, PageableToDevice)->Name("h2d_copy/pageable");

BENCHMARK_DEFINE_F(Copy, PinnedToDevice)(benchmark::State& state) {
  Measure(state, Memory::kDevice, Memory::kPinned);
}
BENCHMARK_REGISTER_F(Copy, PinnedToDevice)->Name("h2d_copy/pinned");

BENCHMARK_DEFINE_F(Copy, DeviceToPageable)(benchmark::State& state) {
  Measure(state, Memory::kPageable, Memory::kDevice);
}
BENCHMARK_REGISTER_F(Copy, DeviceToPageable)->Name("d2h_copy/pageable");

BENCHMARK_DEFINE_F(Copy, DeviceToPinned)(benchmark::State& state) {
  Measure(state, Memory::kPinned, Memory::kDevice);
}
BENCHMARK_REGISTER_F(Copy, DeviceToPinned)->Name("d2h_copy/pinned");

BENCHMARK_DEFINE_F(Copy, DeviceToDevice)(benchmark::State& state) {
  Measure(state, Memory::kDevice, Memory::kDevice);
}
BENCHMARK_REGISTER_F(Copy, DeviceToDevice)->Name("d2d_copy");

}  // namespace
}  // namespace rankbench
