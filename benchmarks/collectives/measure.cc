// Times one variant of a collective.

#include <fmt/format.h>

#include "rankbench/benchmarks/collectives/buffers.h"
#include "rankbench/benchmarks/collectives/graphs.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

// Why a row must not have its name, given what NCCL chose. Empty if it may.
std::string FindFallback(const Case& running, Path path, const std::optional<Choice>& choice) {
  const int most = running.settings.max_ctas;
  if (choice && most > 0 && choice->channels > most) {
    return fmt::format("NCCL used {} channels in spite of the limit", choice->channels);
  }
  if (path != Path::kSymmetric && path != Path::kCopyEngines) return "";
  const bool symmetric = path == Path::kSymmetric;
  const auto wanted = symmetric ? Choice::Engine::kSymmetricKernel : Choice::Engine::kCopyEngines;
  const char* what = symmetric ? "a symmetric kernel" : "the copy engines";
  if (!choice) {
    return fmt::format(
        "NCCL did not report using {}, which needs several ranks with peer access. It reports "
        "nothing to rankbench under NCCL_DEBUG=INFO or NCCL_DEBUG_FILE",
        what);
  }
  return choice->engine == wanted ? "" : fmt::format("NCCL used {}, not {}", choice->name, what);
}

// Only the first rank of a group learns the choice, so it decides for the others.
void SkipFallback(const Fixture& fixture, const std::optional<Choice>& choice) {
  fixture.stream().Wait();
  fixture.Checkpoint();
  const std::string fallback = fixture.group().Broadcast(
      FindFallback(fixture.running(), fixture.parameter<Variant>().path, choice));
  if (!fallback.empty()) throw Skip(fallback);
  fixture.Checkpoint();
}

// NCCL 2.30 chooses a symmetric kernel for this all-reduce, has none, and fails the job.
void SkipMissingKernel(const Variant& variant) {
  const bool all_reduce = variant.collective->reduces && !variant.collective->sends_blocks;
  if (all_reduce && variant.path == Path::kSymmetric && variant.reduction.op == ReduceOp::kAvg) {
    throw Skip("NCCL has no symmetric kernel for the average in an all-reduce");
  }
}

// What a variant keeps between repetitions. Graphs and registrations end before their memory does.
struct Prepared {
  Prepared(const Fixture& fixture, const Variant& variant, Communicator& communicator,
           CollectiveFixture::Launch launch)
      : buffers(variant, fixture, communicator) {
    fixture.Checkpoint();
    registrations = buffers.Register(communicator);
    fixture.Checkpoint();
    call = [this, launch, &communicator] { launch(communicator, buffers.Next()); };
    // NCCL also connects on the first call, which a capture does not allow.
    choice = communicator.ChoiceFor(call);
    SkipFallback(fixture, choice);
    if (!variant.from_graph) return;
    buffers.Refill();
    choice =
        communicator.ChoiceFor([&] { graphs.emplace(fixture.device(), buffers.slots(), call); });
    SkipFallback(fixture, choice);
  }

  CollectiveBuffers buffers;
  std::vector<Lease> registrations;
  std::function<void()> call;
  std::optional<Graphs> graphs;
  std::optional<Choice> choice;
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
  SkipMissingKernel(variant);
  auto& prepared = Keep<Prepared>(*this, variant, communicator(), launch);
  const Timing timing = TimingOf(variant, prepared);
  if (timing.reset) timing.reset();  // An earlier repetition has used the slots too.
  CountBandwidth(state, Time(state, timing));
  if (prepared.choice) {
    state.SetLabel(prepared.choice->name);
    state.counters[kChannels] = prepared.choice->channels;
  }
  if (!checks_data()) return;
  prepared.buffers.Check(
      [&] { prepared.graphs ? prepared.graphs->LaunchFirst() : prepared.call(); });
}

void CollectiveFixture::CountBandwidth(benchmark::State& state, const Measurement& time) const {
  const auto& variant = parameter<Variant>();
  state.counters["bytes"] = static_cast<double>(variant.bytes);
  if (variant.MovesNothing(ranks())) state.counters[kNoWork] = 1;
  if (ranks() == 1) {
    state.SetLabel(std::string(variant.in_place ? kNoWorkLabel : kLocalCopyLabel));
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
