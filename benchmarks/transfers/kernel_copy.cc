// kernel_copy: a kernel, not a copy engine, moves data between pinned memory and the device. NCCL
// does so too between GPUs that cannot reach each other.

#include "rankbench/benchmarks/alone.h"
#include "rankbench/benchmarks/transfers/transfer.h"
#include "rankbench/common/backend/kernels.h"

namespace rankbench {
namespace {

class KernelCopy : public Fixture {
 public:
  // nvbandwidth's kernels reach 50 to 82% of PCIe 5, depending on the host. On half the lanes that
  // would be 41% at most.
  FamilyInfo Describe() const override {
    return {.counters = {AlgorithmBandwidth({{.rate = LineRate::kHostLink, .healthy = 0.45}}),
                         {"GBps", "GB/s", Better::kHigher, false, "own rate"}},
            .health = true};
  }

  void AddCases(Suite& suite, const Case& registered) override {
    if (!suite.quick()) suite.AddSizes(registered, 64 * kMiB, 512 * kMiB);
  }

 protected:
  void Measure(benchmark::State& state, Memory to, Memory from) {
    const std::int64_t bytes = state.range(0);
    Kernels& kernels = KernelsOf(device());
    Stream& main = stream();
    auto& transfer = Keep<CopyBuffers>(*this, to, from, bytes);
    if (checks_data()) transfer.Poison();

    const Measurement time = Time(
        state, {.mode = Mode::kPipelined, .operation = [&] { transfer.Enqueue(kernels, main); }});

    state.counters["bytes"] = static_cast<double>(bytes);
    state.counters["algbw_GBps"] = GigabytesPerSecond(bytes, time.seconds);
    CountPerRank(state, "GBps", GigabytesPerSecond(bytes, time.own_seconds));
    CountRanksAlone(*this, state, bytes, time, [&] { transfer.Enqueue(kernels, main); });
    if (checks_data()) transfer.Check("the copy");
  }
};

BENCHMARK_DEFINE_F(KernelCopy, ToDevice)(benchmark::State& state) {
  Measure(state, Memory::kDevice, Memory::kPinned);
}
BENCHMARK_REGISTER_F(KernelCopy, ToDevice)->Name("kernel_copy/h2d");

BENCHMARK_DEFINE_F(KernelCopy, ToHost)(benchmark::State& state) {
  Measure(state, Memory::kPinned, Memory::kDevice);
}
BENCHMARK_REGISTER_F(KernelCopy, ToHost)->Name("kernel_copy/d2h");

}  // namespace
}  // namespace rankbench
