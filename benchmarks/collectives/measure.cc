// Times one variant of a collective.

#include "rankbench/benchmarks/collectives/buffers.h"
#include "rankbench/benchmarks/collectives/graphs.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

// What a variant keeps between repetitions. Graphs and registrations end before their memory does.
struct Prepared {
  Prepared(const Fixture& fixture, const Variant& variant, Communicator& communicator,
           CollectiveFixture::Launch launch)
      : buffers(variant, fixture) {
    fixture.Checkpoint();
    if (variant.registered) registrations = buffers.Register(communicator);
    call = [this, launch, &communicator] { launch(communicator, buffers.Next()); };
    if (!variant.from_graph) return;
    buffers.Check(call);  // NCCL connects on the first call, which a capture does not allow.
    fixture.Checkpoint();
    buffers.Refill();
    graphs.emplace(fixture.device(), buffers.slots(), call);
  }

  CollectiveBuffers buffers;
  std::vector<Lease> registrations;
  std::function<void()> call;
  std::optional<Graphs> graphs;
};

Timing TimingOf(const Variant& variant, Prepared& prepared) {
  Timing timing{.mode = variant.mode, .operation = prepared.call};
  auto operations_per_lap = static_cast<std::int64_t>(prepared.buffers.slots());
  std::optional<Graphs>& graphs = prepared.graphs;
  if (graphs) {
    timing.operation = [&graphs] { graphs->LaunchNext(); };
    timing.share = 1.0 / static_cast<double>(graphs->calls_in_each());
    operations_per_lap = static_cast<std::int64_t>(graphs->size());
  }
  const std::optional<std::int64_t> uses = prepared.buffers.UsesBeforeRefill();
  const bool evicts = graphs && graphs->fit_in_cache();
  if (!uses && !evicts) return timing;
  timing.reset = [&prepared, uses, evicts] {
    if (uses) prepared.buffers.Refill();
    if (evicts) prepared.graphs->Evict();
  };
  timing.reset_every = (evicts ? 1 : *uses) * operations_per_lap;
  return timing;
}

}  // namespace

void CollectiveFixture::Measure(benchmark::State& state, Launch launch) {
  const auto& variant = parameter<Variant>();
  auto& prepared = Keep<Prepared>(*this, variant, communicator(), launch);
  const Timing timing = TimingOf(variant, prepared);
  if (timing.reset) timing.reset();  // An earlier repetition has used the slots too.
  CountBandwidth(state, Time(state, timing));
  if (!checks_data()) return;
  prepared.buffers.Check(
      [&] { prepared.graphs ? prepared.graphs->LaunchFirst() : prepared.call(); });
}

void CollectiveFixture::CountBandwidth(benchmark::State& state, const Measurement& time) const {
  const auto& variant = parameter<Variant>();
  state.counters["bytes"] = static_cast<double>(variant.bytes);
  if (variant.MovesNothing(ranks())) state.counters[kNoWork] = 1;
  if (ranks() == 1) {
    state.SetLabel(variant.in_place ? std::string(kNoWorkLabel) : "one rank: a local copy");
    return;
  }
  const double factor = BusFactor(running().parts->family(), ranks());
  const double algbw = GigabytesPerSecond(variant.bytes, time.seconds);
  state.counters["algbw_GBps"] = algbw;
  state.counters["busbw_GBps"] = algbw * factor;
  const double group_seconds = group().Max(time.own_seconds);
  CountPerGroup(state, "busbw_GBps", GigabytesPerSecond(variant.bytes, group_seconds) * factor);
}

}  // namespace rankbench
