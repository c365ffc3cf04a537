#include "rankbench/benchmarks/collectives/buffers.h"

#include <fmt/format.h>

#include <algorithm>

#include "rankbench/common/backend/graph_memory.h"

namespace rankbench {
namespace {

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

}  // namespace

CollectiveBuffers::CollectiveBuffers(const Variant& variant, const Fixture& fixture,
                                     Communicator& communicator)
    : variant_(variant),
      stream_(fixture.stream()),
      rank_(fixture.rank()),
      ranks_(fixture.ranks()),
      block_bytes_(variant.bytes / variant.collective->Blocks(ranks_)),
      cold_bytes_(ColdBytes(variant, block_bytes_)),
      patterns_(variant.reduction, ranks_),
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
  DataFrom({rank_}).Fill((inputs_ ? *inputs_ : outputs_).all(), stream_);
  next_slot_ = 0;
}

std::optional<std::int64_t> CollectiveBuffers::UsesBeforeRefill() const {
  return variant_.in_place && variant_.collective->reduces ? patterns_.RoundsInRange()
                                                           : std::nullopt;
}

std::vector<Lease> CollectiveBuffers::Register(Communicator& communicator) const {
  const auto add = [&](const Ring& ring) {
    if (variant_.path == Path::kRegistered) return communicator.Register(ring.all());
    return communicator.RegisterWindow(ring.all());
  };
  std::vector<Lease> registrations;
  if (variant_.path == Path::kPlain) return registrations;
  registrations.push_back(add(outputs_));
  if (inputs_) registrations.push_back(add(*inputs_));
  return registrations;
}

void CollectiveBuffers::Check(const std::function<void()>& launch) {
  next_slot_ = 0;
  const Bytes send = send_.first;
  const Bytes receive = receive_.first;
  const auto blocks = [&](Bytes all) { return static_cast<int>(all.size() / block_bytes_); };
  const auto block = [&](Bytes all, int i) { return all.subspan(i * block_bytes_, block_bytes_); };

  Pattern::Poison().Fill(outputs_.current(), stream_);
  for (int i = 0; i < blocks(send); ++i) DataFrom({rank_, i}).Fill(block(send, i), stream_);
  launch();
  stream_.Wait();
  const std::size_t arrived = rank_ == kRoot ? block_bytes_ : cold_bytes_;
  for (int i = 0; i < blocks(receive); ++i) {
    if (const auto origin = variant_.collective->origin(rank_, i, ranks_)) {
      DataFrom(*origin).Check(block(receive, i).first(arrived), stream_,
                              blocks(receive) == 1 ? "the result" : fmt::format("block {}", i));
    }
  }
}

Pattern CollectiveBuffers::DataFrom(Origin origin) const {
  if (origin.rank == Origin::kAllReduced) return patterns_.Result(origin.block);
  return variant_.collective->reduces ? patterns_.Input(origin.rank, origin.block)
                                      : Pattern::Noise(origin.rank, origin.block);
}

}  // namespace rankbench
