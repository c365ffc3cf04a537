#pragma once

#include <optional>
#include <vector>

#include "rankbench/benchmarks/collectives/collective.h"
#include "rankbench/common/backend/reduction_patterns.h"
#include "rankbench/common/backend/ring.h"

namespace rankbench {

// A rank's inputs and outputs for one variant of a collective, and the data that belongs in them.
class CollectiveBuffers {
 public:
  CollectiveBuffers(const Variant& variant, const Fixture& fixture, Communicator& communicator);

  std::size_t slots() const { return outputs_.slots(); }

  // The arguments of the next call, in the next slot.
  Call Next() {
    const std::size_t slot = next_slot_;
    next_slot_ = slot + 1 == slots() ? 0 : slot + 1;
    return {send_.In(slot), receive_.In(slot), variant_.reduction, stream_, cold_bytes_};
  }

  // Gives all slots fresh inputs, and goes back to the first.
  void Refill();

  // How often a slot may be used before it needs Refill. Empty where it never does.
  std::optional<std::int64_t> UsesBeforeRefill() const;

  // As the variant's path needs it. Every rank must call it.
  std::vector<Lease> Register(Communicator& communicator) const;

  // Poisons the first slot's output and gives its input a different pattern in each block. Then
  // `launch` must queue a call on that slot, whose result is checked. Throws WrongData.
  void Check(const std::function<void()>& launch);

 private:
  // The part of a ring's slots that a call uses, worked out before the clock runs.
  struct Part {
    Bytes first;
    std::size_t stride = 0;

    Bytes In(std::size_t slot) const { return {first.data() + slot * stride, first.size()}; }
  };

  Part PartOf(const Ring& ring, bool all_blocks) const;
  Pattern DataFrom(Origin origin) const;

  Variant variant_;
  Stream& stream_;
  int rank_;
  int ranks_;
  std::size_t block_bytes_;
  std::size_t cold_bytes_;
  ReductionPatterns patterns_;
  Ring outputs_;
  std::optional<Ring> inputs_;  // Empty in place.
  Part send_;
  Part receive_;
  std::size_t next_slot_ = 0;
};

}  // namespace rankbench
