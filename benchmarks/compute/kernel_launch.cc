// kernel_launch: what the driver takes to run a kernel that does next to nothing, alone or in a
// graph.

#include <fmt/format.h>

#include "rankbench/common/backend/kernels.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

// A graph of one kernel shows the cost of its launch, and one of many the cost of each node.
constexpr auto kKernelsInGraph = std::to_array({1, 100});

struct CountedLaunches {
  explicit CountedLaunches(Device& device) : kernels(KernelsOf(device)), ran(device) {}

  Kernels& kernels;
  DeviceWord ran;
  std::function<void()> graph;
};

class KernelLaunch : public Fixture {
 public:
  // Ranks on a busy core differ twofold.
  FamilyInfo Describe() const override {
    return {.counters = {{"us", "us", Better::kLower, true, "launch", /*slow_factor=*/3}},
            .health = true};
  }

  // On the host a launch is a function call, which no preset needs.
  void AddCases(Suite& suite, const Case& registered) override {
    const bool few = suite.quick() || suite.health();
    if (few && !suite.on_gpu()) return;
    for (const Mode mode : {Mode::kIsolated, Mode::kPipelined}) {
      AddLaunches(suite, registered.With(NameOf(mode)), mode);
      if (few) break;
    }
  }

 protected:
  virtual void AddLaunches(Suite& suite, const Case& added, Mode mode) {
    suite.Add(added).parameter = mode;
  }

  // Each call of `launch` runs so many kernels.
  void Measure(benchmark::State& state, const DeviceWord& ran, std::uint64_t kernels,
               const auto& launch) {
    std::uint64_t launched = 0;
    ran.Set(0, stream());
    const auto operation = [&] {
      launch();
      launched += kernels;
    };
    const Measurement time = Time(state, {.mode = parameter<Mode>(), .operation = operation});

    state.counters["us"] = time.seconds * 1e6;
    CountPerRank(state, "us", time.own_seconds * 1e6);
    if (const std::uint64_t count = ran.Get(stream()); count != launched) {
      throw WrongData(fmt::format("{} kernels ran where {} were launched", count, launched));
    }
  }
};

BENCHMARK_DEFINE_F(KernelLaunch, Kernel)(benchmark::State& state) {
  auto& counted = Keep<CountedLaunches>(device());
  Stream& main = stream();
  Measure(state, counted.ran, 1, [&] { counted.kernels.Increment(counted.ran, main); });
}
BENCHMARK_REGISTER_F(KernelLaunch, Kernel)->Name("kernel_launch/kernel");

class GraphLaunch : public KernelLaunch {
  void AddLaunches(Suite& suite, const Case& added, Mode mode) override {
    for (const int kernels : kKernelsInGraph) {
      suite.Add(added.With("kernels", kernels)).parameter = mode;
      if (suite.quick() || suite.health()) break;
    }
  }
};

BENCHMARK_DEFINE_F(GraphLaunch, Graph)(benchmark::State& state) {
  const std::int64_t kernels = state.range(0);
  auto& counted = Keep<CountedLaunches>(device());
  if (!counted.graph) {
    counted.graph = stream().Capture([&] {
      for (int i = 0; i < kernels; ++i) counted.kernels.Increment(counted.ran, stream());
    });
  }
  Measure(state, counted.ran, kernels, counted.graph);
}
BENCHMARK_REGISTER_F(GraphLaunch, Graph)->Name("kernel_launch/graph");

}  // namespace
}  // namespace rankbench
