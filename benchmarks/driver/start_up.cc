// startup and memory_footprint: the time and the GPU memory that a job spends before its first
// step. A process pays these once, so each row has one repetition, and they run before all others.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "rankbench/benchmarks/collectives/checked_all_reduce.h"
#include "rankbench/benchmarks/driver/counted_kernels.h"
#include "rankbench/common/base/units.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {
namespace {

class OncePerProcess : public Fixture {
 public:
  // A burn-in would only repeat the first round's figures, and no preset needs the host's.
  void AddCases(Suite& suite, const Case& registered) override {
    if (suite.options().duration_seconds > 0 || (suite.quick() && !suite.on_gpu())) return;
    Case& added = suite.Add(registered);
    added.repetitions = 1;
    added.uninterrupted = true;  // It then also goes first where repetitions are shuffled.
  }

 protected:
  // Every rank must call it.
  Cost CostOf(const std::function<void()>& work) const {
    return MeasureCost(
        work, [this] { return device().FreeBytes(); }, [this] { Checkpoint(); },
        backend().monitor());
  }

  // Up to the end of its first call, for which NCCL connects the peers. Both families report it, so
  // whichever runs first measures it. Later benchmarks go on with that communicator.
  Cost FirstCommunicator() const {
    static std::optional<Cost> of_this_process;
    if (of_this_process) return *of_this_process;
    const CheckedAllReduce all_reduce(*this, sizeof(float));
    of_this_process = CostOf([&] {
      all_reduce.Enqueue(communicator());
      stream().Wait();
    });
    all_reduce.Check("the first all-reduce");
    return *of_this_process;
  }

  void ReportTime(benchmark::State& state, const Cost& cost) const {
    Time(state, {.mode = Mode::kPipelined, .elapsed_seconds = cost.seconds});
  }
};

class StartUp : public OncePerProcess {
 public:
  // A launch gives one sample, and about one in five of those takes up to half as long again.
  FamilyInfo Describe() const override { return {.least_threshold = 0.5}; }
};

BENCHMARK_DEFINE_F(StartUp, OfContext)(benchmark::State& state) {
  ReportTime(state, backend().context_cost());
}
BENCHMARK_REGISTER_F(StartUp, OfContext)->Name("startup/context");

BENCHMARK_DEFINE_F(StartUp, OfCommunicator)(benchmark::State& state) {
  ReportTime(state, FirstCommunicator());
}
BENCHMARK_REGISTER_F(StartUp, OfCommunicator)->Name("startup/first_communicator");

class MemoryFootprint : public OncePerProcess {
 public:
  FamilyInfo Describe() const override {
    return {.counters = {{.name = kCounter,
                          .unit = "MiB",
                          .better = Better::kLower,
                          .headline = true,
                          .title = "GPU memory"}},
            .judged = kCounter};
  }

  void SetUp(benchmark::State& /*state*/) override {
    if (!device().FreeBytes()) throw Skip("the host backend has no GPU memory");
  }

 protected:
  // The counter is that of the rank that took most.
  void Report(benchmark::State& state, const Cost& cost) const {
    if (!cost.gpu_bytes) throw Skip("NVML does not say how much of this GPU's memory is free");
    if (cost.disturbed) throw Skip("another process took or freed GPU memory meanwhile");
    ReportTime(state, cost);
    state.counters[kCounter] =
        group().Max(static_cast<double>(*cost.gpu_bytes) / kMiB / RanksOnOwnGpu());
  }

 private:
  static constexpr const char* kCounter = "gpu_MiB";

  double RanksOnOwnGpu() const {
    const std::optional<Gpu> gpu = backend().gpu();
    return gpu ? static_cast<double>(std::ranges::count(group().AllGather(gpu->uuid), gpu->uuid))
               : 1;
  }
};

BENCHMARK_DEFINE_F(MemoryFootprint, OfContext)(benchmark::State& state) {
  Report(state, backend().context_cost());
}
BENCHMARK_REGISTER_F(MemoryFootprint, OfContext)->Name("memory_footprint/context");

BENCHMARK_DEFINE_F(MemoryFootprint, OfCommunicator)(benchmark::State& state) {
  Report(state, FirstCommunicator());
}
BENCHMARK_REGISTER_F(MemoryFootprint, OfCommunicator)->Name("memory_footprint/first_communicator");

// Memory is taken in steps of 2 MiB, so the graph must be large for a change of a few percent to
// show. On several ranks it has all-reduces between its kernels, as a model's step does.
class GraphFootprint : public MemoryFootprint {
  void AddCases(Suite& suite, const Case& registered) override {
    const Case sized = registered.With("kernels", 10'000);
    MemoryFootprint::AddCases(suite,
                              suite.world().size() == 1 ? sized : sized.With("all_reduces", 100));
  }
};

BENCHMARK_DEFINE_F(GraphFootprint, OfGraph)(benchmark::State& state) {
  const std::int64_t count = state.range(0);
  CountedKernels kernels(device());
  const CheckedAllReduce all_reduce(*this, 64 * kKiB);
  Checkpoint();

  // Once a communicator was captured, NCCL adds work to all of its calls. So this one is no other
  // benchmark's. It must connect before the capture, and end before the buffers do.
  std::unique_ptr<Communicator> captured;
  if (ranks() > 1) {
    captured = backend().Connect(group());
    all_reduce.Enqueue(*captured);
    all_reduce.Poison();
  }
  std::function<void()> graph;
  const Cost cost = CostOf([&] {
    graph = stream().Capture([&] {
      for (std::int64_t i = 0; i < count; ++i) {
        kernels.Launch();
        if (captured && i % (count / state.range(1)) == 0) all_reduce.Enqueue(*captured);
      }
    });
    graph();  // Its first launch brings it to the GPU.
    stream().Wait();
  });
  graph = nullptr;
  captured.reset();

  Report(state, cost);
  kernels.Check(count);
  if (ranks() > 1) all_reduce.Check("the graph's all-reduce");
}
BENCHMARK_REGISTER_F(GraphFootprint, OfGraph)->Name("memory_footprint/graph");

}  // namespace
}  // namespace rankbench
