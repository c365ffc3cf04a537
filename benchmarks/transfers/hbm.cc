// hbm: the bandwidth of the device's own memory, by kernels in the manner of STREAM.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "rankbench/common/backend/gpu_monitor.h"
#include "rankbench/common/backend/kernels.h"
#include "rankbench/common/backend/ring.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/line_rates.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

// Odd steps with well-mixed bits, so that no word repeats and every wire switches.
constexpr std::array<Sequence, 2> kArrayWords = {
    {{.first = 1, .step = 0x9e3779b97f4a7c15}, {.first = 2, .step = 0xbf58476d1ce4e5b9}}};
constexpr std::uint64_t kTriadScale = 3;

// The first launch and the wait cost 1% of a triad, so even a slice queues a few operations.
constexpr std::int64_t kLeastOnGpu = 96;

// The first `count` arrays of an operation. All hold their own words, until it overwrites the last.
struct Arrays {
  Arrays(Device& device, std::size_t bytes, std::size_t count)
      : kernels(KernelsOf(device)), matching(device) {
    for (std::size_t i = 0; i < count; ++i) {
      const Ring& ring = rings.emplace_back(device, Memory::kDevice, bytes);
      const Bytes all = ring.all();
      kernels.Write(ring.current(), kArrayWords.at(i % 2), device.stream());
      // A ring of small arrays has millions of slots, so what is filled doubles at each step.
      for (std::size_t filled = ring.stride(); filled < all.size(); filled *= 2) {
        const std::size_t length = std::min(filled, all.size() - filled);
        device.stream().Copy(all.subspan(filled, length), all.first(length));
      }
    }
  }

  Bytes Next(std::size_t array) { return rings[array].Next(); }

  Kernels& kernels;
  DeviceWord matching;
  std::vector<Ring> rings;
};

// To be judged, one pass over one array must outlast its launch, even at the line rate. That takes
// 2 GiB on a B200.
std::size_t SizeOnGpu(const Suite& suite) {
  std::size_t bytes = kGiB;
  if (suite.options().preset != Preset::kHealth) return bytes;
  const GpuMonitor* const monitor = suite.backend().monitor();
  const double gigabytes_per_second = suite.world().group().Max(
      monitor == nullptr ? 0 : LineRateOf(LineRate::kGpuMemory, monitor->Describe()).value_or(0));
  while (GigabytesPerSecond(bytes, kShortestJudgedSeconds) < gigabytes_per_second) bytes *= 2;
  return bytes;
}

class Hbm : public Fixture {
 public:
  // Healthy GPUs reach 85 to 97% of the line rate.
  FamilyInfo Describe() const override {
    return {
        .counters = {AlgorithmBandwidth({{.rate = LineRate::kGpuMemory, .healthy = 0.7}}),
                     {"GBps", "GB/s", Better::kHigher, false, "own rate", /*slow_factor=*/1.35}},
        .health = true};
  }

  void AddCases(Suite& suite, const Case& registered) override {
    if (suite.quick() && registered.name != "hbm/triad") return;
    const std::size_t usual = suite.on_gpu() ? SizeOnGpu(suite) : 32 * kMiB;
    std::set<std::size_t> sizes;
    for (const std::size_t bytes : suite.Sizes(usual, usual)) {
      sizes.insert(std::max(bytes - bytes % Kernels::kVectorBytes, Kernels::kVectorBytes));
    }
    for (const std::size_t bytes : sizes) suite.Add(registered.With("bytes", bytes));
  }

 protected:
  // The operation goes once through each of `count` arrays, and leaves `result` in the last.
  void Measure(benchmark::State& state, std::size_t count, Sequence result,
               const std::function<void(Arrays&)>& operation, bool writes = true) {
    const std::size_t bytes = state.range(0);
    auto& arrays = Keep<Arrays>(device(), bytes, count);
    for (Ring& ring : arrays.rings) ring.Rewind();
    const Bytes output = arrays.rings.back().current();
    if (writes) arrays.kernels.Write(output, {}, stream());
    arrays.matching.Set(kNothingRead, stream());

    const Measurement time = Time(state, {.mode = Mode::kPipelined,
                                          .operation = [&] { operation(arrays); },
                                          .min_iterations = backend().gpu() ? kLeastOnGpu : 1});

    state.counters["bytes"] = static_cast<double>(bytes);
    state.counters["algbw_GBps"] = GigabytesPerSecond(count * bytes, time.seconds);
    CountPerRank(state, "GBps", GigabytesPerSecond(count * bytes, time.own_seconds));
    if (writes) arrays.kernels.Read(output, result, arrays.matching, stream());
    const std::uint64_t matching = arrays.matching.Get(stream());
    if (matching == kNothingRead) throw WrongData("the kernel that reads the array did not run");
    if (const std::size_t right = matching * sizeof matching; right != bytes) {
      throw WrongData(fmt::format("wrong data in the array at byte {}", right));
    }
  }

 private:
  static constexpr std::uint64_t kNothingRead = -1;
};

BENCHMARK_DEFINE_F(Hbm, Read)(benchmark::State& state) {
  const auto read = [&](Arrays& arrays) {
    arrays.kernels.Read(arrays.Next(0), kArrayWords[0], arrays.matching, stream());
  };
  Measure(state, 1, kArrayWords[0], read, /*writes=*/false);
}
BENCHMARK_REGISTER_F(Hbm, Read)->Name("hbm/read");

BENCHMARK_DEFINE_F(Hbm, Write)(benchmark::State& state) {
  Measure(state, 1, kArrayWords[1],
          [&](Arrays& arrays) { arrays.kernels.Write(arrays.Next(0), kArrayWords[1], stream()); });
}
BENCHMARK_REGISTER_F(Hbm, Write)->Name("hbm/write");

BENCHMARK_DEFINE_F(Hbm, Copy)(benchmark::State& state) {
  Measure(state, 2, kArrayWords[0],
          [&](Arrays& arrays) { arrays.kernels.Copy(arrays.Next(1), arrays.Next(0), stream()); });
}
BENCHMARK_REGISTER_F(Hbm, Copy)->Name("hbm/copy");

BENCHMARK_DEFINE_F(Hbm, Triad)(benchmark::State& state) {
  const auto [b, c] = kArrayWords;
  const Sequence sum = {b.first + kTriadScale * c.first, b.step + kTriadScale * c.step};
  Measure(state, 3, sum, [&](Arrays& arrays) {
    arrays.kernels.Triad(arrays.Next(2), arrays.Next(0), arrays.Next(1), kTriadScale, stream());
  });
}
BENCHMARK_REGISTER_F(Hbm, Triad)->Name("hbm/triad");

}  // namespace
}  // namespace rankbench
