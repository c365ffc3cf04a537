#include "rankbench/benchmarks/collectives/buffers.h"

#include <fmt/format.h>

namespace rankbench {
namespace {

Memory MemoryFor(const Variant& variant) {
  return variant.registered ? Memory::kRegistrable : Memory::kDevice;
}

}  // namespace

CollectiveBuffers::CollectiveBuffers(const Variant& variant, const Fixture& fixture)
    : variant_(variant),
      stream_(fixture.stream()),
      rank_(fixture.rank()),
      ranks_(fixture.ranks()),
      block_bytes_(variant.bytes / variant.collective->Blocks(ranks_)),
      patterns_(variant.reduction, ranks_),
      outputs_(
          fixture.device(), MemoryFor(variant),
          variant.in_place || variant.collective->receives_blocks ? variant.bytes : block_bytes_,
          variant.MovesNothing(ranks_) ? 1 : Ring::SlotsFor(fixture.device(), variant.bytes)) {
  if (!variant.in_place) {
    inputs_.emplace(fixture.device(), MemoryFor(variant),
                    variant.collective->sends_blocks ? variant.bytes : block_bytes_, slots());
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
  std::vector<Lease> registrations;
  registrations.push_back(communicator.Register(outputs_.all()));
  if (inputs_) registrations.push_back(communicator.Register(inputs_->all()));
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
  for (int i = 0; i < blocks(receive); ++i) {
    if (const auto origin = variant_.collective->origin(rank_, i, ranks_)) {
      DataFrom(*origin).Check(block(receive, i), stream_,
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
