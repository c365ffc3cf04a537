// Times and checks one variant of a collective.

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <vector>

#include "rankbench/benchmarks/collectives/collective.h"
#include "rankbench/common/backend/device.h"
#include "rankbench/common/backend/graph_memory.h"
#include "rankbench/common/backend/reduction_patterns.h"
#include "rankbench/common/backend/ring.h"
#include "rankbench/common/base/error.h"
#include "rankbench/common/base/units.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

// A rank's inputs and outputs for one variant of a collective, and the data that belongs in them.
class CollectiveBuffers {
 public:
  CollectiveBuffers(const Variant& variant, const CollectiveFixture& fixture,
                    Communicator& communicator);

  std::size_t slots() const { return outputs_.slots(); }

  // The arguments of the next call, in the next slot.
  Call Next() {
    const std::size_t slot = next_slot_;
    next_slot_ = slot + 1 == slots() ? 0 : slot + 1;
    return {communicator_,      send_.In(slot), receive_.In(slot),
            variant_.reduction, stream_,        cold_bytes_};
  }

  // Gives all slots fresh inputs, and goes back to the first.
  void Refill();

  // How often a slot may be used before it needs Refill. Empty where it never does.
  std::optional<std::int64_t> UsesBeforeRefill() const;

  // As the variant's path needs it. Every rank must call it.
  std::vector<Lease> Register() const;

  // Poisons the first slot's output and gives its input a different pattern in each block. Then
  // `enqueue` must queue a call on that slot, whose result is checked. Throws WrongData.
  void Check(const std::function<void()>& enqueue);

 private:
  // The part of a ring's slots that a call uses, worked out before the clock runs.
  struct Part {
    Bytes first;
    std::size_t stride = 0;

    Bytes In(std::size_t slot) const { return {first.data() + slot * stride, first.size()}; }
  };

  Part PartOf(const Ring& ring, bool all_blocks) const;

  Variant variant_;
  const CollectiveFixture& fixture_;
  Communicator& communicator_;
  Stream& stream_;
  int rank_;
  int ranks_;
  std::size_t block_bytes_;
  std::size_t cold_bytes_;
  Ring outputs_;
  std::optional<Ring> inputs_;  // Empty in place.
  Part send_;
  Part receive_;
  std::size_t next_slot_ = 0;
};

Ring NewRing(const Variant& variant, const Fixture& fixture, Communicator& communicator,
             std::size_t slot_bytes) {
  Device& device = fixture.device();
  const Memory kind = variant.path == Path::kPlain ? Memory::kDevice : Memory::kRegistrable;
  const auto allocate = [&](std::size_t bytes) {
    if (!variant.from_graph) return device.Allocate(kind, bytes);
    return communicator.graph_memory().AllocateForGraphs(device, kind, bytes);
  };
  return {allocate, slot_bytes,
          variant.MovesNothing(fixture.ranks()) ? 1 : Ring::SlotsFor(device, variant.bytes)};
}

// Whole elements, and at least one.
std::size_t ColdBytes(const Variant& variant, std::size_t block_bytes) {
  const std::size_t element = BytesOf(variant.reduction.type);
  return std::max(block_bytes / variant.skew / element * element, element);
}

CollectiveBuffers::CollectiveBuffers(const Variant& variant, const CollectiveFixture& fixture,
                                     Communicator& communicator)
    : variant_(variant),
      fixture_(fixture),
      communicator_(communicator),
      stream_(fixture.stream()),
      rank_(fixture.rank()),
      ranks_(fixture.ranks()),
      block_bytes_(variant.bytes / variant.collective->Blocks(ranks_)),
      cold_bytes_(ColdBytes(variant, block_bytes_)),
      outputs_(NewRing(
          variant, fixture, communicator,
          variant.in_place || variant.collective->receives_blocks ? variant.bytes : block_bytes_)) {
  if (!variant.in_place) {
    inputs_ = NewRing(variant, fixture, communicator,
                      variant.collective->sends_blocks ? variant.bytes : block_bytes_);
    Pattern::Poison().Fill(outputs_.all(), stream_);  // So that no timed call faults pages in.
  }
  send_ = PartOf(inputs_ ? *inputs_ : outputs_, variant.collective->sends_blocks);
  receive_ = PartOf(outputs_, variant.collective->receives_blocks);
  Refill();
}

// In place, a single block is the rank's own.
CollectiveBuffers::Part CollectiveBuffers::PartOf(const Ring& ring, bool all_blocks) const {
  const Bytes slot = ring.current();
  const bool whole = all_blocks || slot.size() == block_bytes_;
  return {whole ? slot : slot.subspan(rank_ * block_bytes_, block_bytes_), ring.stride()};
}

void CollectiveBuffers::Refill() {
  fixture_.Input(rank_).Fill((inputs_ ? *inputs_ : outputs_).all(), stream_);
  next_slot_ = 0;
}

std::optional<std::int64_t> CollectiveBuffers::UsesBeforeRefill() const {
  return variant_.in_place && variant_.collective->reduces
             ? ReductionPatterns(variant_.reduction, ranks_).RoundsInRange()
             : std::nullopt;
}

std::vector<Lease> CollectiveBuffers::Register() const {
  const auto add = [&](const Ring& ring) {
    if (variant_.path == Path::kRegistered) return communicator_.Register(ring.all());
    return communicator_.RegisterWindow(ring.all());
  };
  std::vector<Lease> registrations;
  if (variant_.path == Path::kPlain) return registrations;
  registrations.push_back(add(outputs_));
  if (inputs_) registrations.push_back(add(*inputs_));
  return registrations;
}

void CollectiveBuffers::Check(const std::function<void()>& enqueue) {
  next_slot_ = 0;
  const Bytes send = send_.first;
  const Bytes receive = receive_.first;
  const auto blocks = [&](Bytes all) { return static_cast<int>(all.size() / block_bytes_); };
  const auto block = [&](Bytes all, int i) { return all.subspan(i * block_bytes_, block_bytes_); };

  Pattern::Poison().Fill(outputs_.current(), stream_);
  for (int i = 0; i < blocks(send); ++i) fixture_.Input(rank_, i).Fill(block(send, i), stream_);
  enqueue();
  stream_.Wait();
  const std::size_t arrived = rank_ == kRoot ? block_bytes_ : cold_bytes_;
  for (int i = 0; i < blocks(receive); ++i) {
    if (const std::optional<Pattern> expected = fixture_.Expected(i)) {
      expected->Check(block(receive, i).first(arrived), stream_,
                      blocks(receive) == 1 ? "the result" : fmt::format("block {}", i));
    }
  }
}

// CUDA graphs of a collective's calls, which together go through the slots of its buffers. A graph
// keeps the addresses that it was captured with, so one alone would work within the cache.
class Graphs {
 public:
  // Each `call` must queue one call, on the next of `slots` slots. Throws Skip on the host backend.
  Graphs(Device& device, std::size_t slots, const std::function<void()>& call);

  std::size_t size() const { return graphs_.size(); }
  std::size_t calls_in_each() const { return calls_in_each_; }

  // The first graph starts at the first slot.
  void LaunchFirst() const { graphs_.front()(); }
  void LaunchNext();

  // The smallest sizes have too many slots to capture. The cache then needs Evict after each lap.
  bool fit_in_cache() const { return filler_.has_value(); }
  void Evict();

 private:
  Stream& stream_;
  std::size_t calls_in_each_;
  std::vector<std::function<void()>> graphs_;
  std::size_t next_ = 0;
  std::optional<Buffer> filler_;
};

constexpr std::size_t kMostCallsInGraph = 20;
constexpr std::size_t kMostGraphs = 64;

Graphs::Graphs(Device& device, std::size_t slots, const std::function<void()>& call)
    : stream_(device.stream()), calls_in_each_(std::min(slots, kMostCallsInGraph)) {
  while (graphs_.size() < std::min(slots / calls_in_each_, kMostGraphs)) {
    graphs_.push_back(stream_.Capture([&] {
      for (std::size_t i = 0; i < calls_in_each_; ++i) call();
    }));
  }
  // The slots fill twice the cache.
  if (2 * size() * calls_in_each_ < slots) {
    filler_ = device.Allocate(Memory::kDevice, 2 * device.cache_bytes());
  }
}

void Graphs::LaunchNext() {
  graphs_[next_]();
  next_ = (next_ + 1) % size();
}

void Graphs::Evict() {
  const std::size_t half = filler_->bytes().size() / 2;
  stream_.Copy(filler_->bytes().first(half), filler_->bytes().last(half));
  stream_.Wait();
}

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
        "nothing to rankbench under NCCL_DEBUG=INFO",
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
struct PreparedCalls {
  PreparedCalls(const CollectiveFixture& fixture, const Variant& variant,
                Communicator& communicator)
      : buffers(variant, fixture, communicator) {
    fixture.Checkpoint();
    registrations = buffers.Register();
    fixture.Checkpoint();
    call = [this, &fixture] { fixture.Enqueue(buffers.Next()); };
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

Timing TimingOf(const Variant& variant, PreparedCalls& prepared) {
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

Pattern CollectiveFixture::Input(int rank, int block) const {
  if (!collective_.reduces) return Pattern::Noise(rank, block);
  return ReductionPatterns(parameter<Variant>().reduction, ranks()).Input(rank, block);
}

Pattern CollectiveFixture::Reduced(int block) const {
  return ReductionPatterns(parameter<Variant>().reduction, ranks()).Result(block);
}

void CollectiveFixture::Measure(benchmark::State& state) {
  const auto& variant = parameter<Variant>();
  SkipMissingKernel(variant);
  auto& prepared = Keep<PreparedCalls>(*this, variant, communicator());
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
