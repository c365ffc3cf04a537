// The buffers of a benchmark that moves data, and the check that it arrived:
//
//   auto& buffers = Keep<TransferBuffers>(*this, source, target, bytes, slots);
//   if (checks_data()) buffers.Poison();
//   Time(state, {.operation = [&] { stream().Copy(buffers.NextTarget(), buffers.NextSource()); }});
//   if (checks_data()) buffers.Check("the copy");

#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/backend/ring.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {

// One end of a transfer: its memory, and the data that it holds or is to receive.
struct TransferEnd {
  Memory kind;
  Pattern data;
};

// A ring for each end that this rank has. Data moves between slots of the same number.
class TransferBuffers {
 public:
  TransferBuffers(const Fixture& fixture, const std::optional<TransferEnd>& source,
                  std::optional<TransferEnd> target, std::size_t bytes, std::size_t slots)
      : stream_(fixture.stream()) {
    if (target) {
      targets_.emplace(fixture.device(), target->kind, bytes, slots);
      Pattern::Poison().Fill(targets_->all(), stream_);  // So that no timed call faults pages in.
      expected_ = std::move(target->data);
    }
    if (source) {
      sources_.emplace(fixture.device(), source->kind, bytes, slots);
      source->data.Fill(sources_->all(), stream_);
    }
  }

  Bytes NextSource() { return sources_->Next(); }
  Bytes NextTarget() { return targets_->Next(); }

  // Before transfers that are to be checked: goes back to the first slots, and poisons the target.
  void Poison() {
    Rewind();
    if (targets_) Pattern::Poison().Fill(targets_->current(), stream_);
  }

  // Checks what the transfers since then left in the first slot. Throws WrongData.
  void Check(std::string_view what) {
    Rewind();
    if (targets_) expected_->Check(targets_->current(), stream_, what);
  }

 private:
  void Rewind() {
    if (sources_) sources_->Rewind();
    if (targets_) targets_->Rewind();
  }

  Stream& stream_;
  std::optional<Ring> sources_;
  std::optional<Ring> targets_;
  std::optional<Pattern> expected_;
};

}  // namespace rankbench
