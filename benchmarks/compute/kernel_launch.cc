// kernel_launch: what the driver takes to run a kernel that does next to nothing, alone or in a
// graph.

#include "rankbench/benchmarks/driver/counted_kernels.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

// A graph of one kernel shows the cost of its launch, and one of many the cost of each node.
constexpr auto kKernelsInGraph = std::to_array({1, 100});

struct GraphOfKernels {
  GraphOfKernels(Device& device, std::int64_t count)
      : kernels(device), launch(device.stream().Capture([&] {
          for (std::int64_t i = 0; i < count; ++i) kernels.Launch();
        })) {}

  CountedKernels kernels;
  std::function<void()> launch;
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

  // Each call of `launch` runs `count` of the kernels.
  void Measure(benchmark::State& state, CountedKernels& kernels, std::uint64_t count,
               const auto& launch) {
    std::uint64_t launched = 0;
    kernels.Reset();
    const auto operation = [&] {
      launch();
      launched += count;
    };
    const Measurement time = Time(state, {.mode = parameter<Mode>(), .operation = operation});

    state.counters["us"] = time.seconds * 1e6;
    CountPerRank(state, "us", time.own_seconds * 1e6);
    kernels.Check(launched);
  }
};

BENCHMARK_DEFINE_F(KernelLaunch, Kernel)(benchmark::State& state) {
  auto& kernels = Keep<CountedKernels>(device());
  Measure(state, kernels, 1, [&] { kernels.Launch(); });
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
  auto& graph = Keep<GraphOfKernels>(device(), state.range(0));
  Measure(state, graph.kernels, state.range(0), graph.launch);
}
BENCHMARK_REGISTER_F(GraphLaunch, Graph)->Name("kernel_launch/graph");

}  // namespace
}  // namespace rankbench
