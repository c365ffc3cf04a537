#pragma once

#include <optional>

#include "rankbench/common/backend/pattern.h"
#include "rankbench/common/backend/ring.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {

// This rank's messages to one rank of its communicator and from one. Either may be absent.
class Link {
 public:
  Link(const Fixture& fixture, std::optional<int> to, std::optional<int> from, std::size_t bytes)
      : communicator_(fixture.communicator()),
        stream_(fixture.stream()),
        to_(to),
        from_(from),
        out_(fixture.device(), Memory::kDevice, bytes),
        in_(fixture.device(), Memory::kDevice, bytes) {
    Pattern::Noise(communicator_.rank()).Fill(out_.all(), stream_);
    Pattern::Poison().Fill(in_.all(), stream_);
  }

  void Send() {
    if (to_) communicator_.Send(out_.Next(), *to_, stream_);
  }

  void Receive() {
    if (from_) communicator_.Receive(in_.Next(), *from_, stream_);
  }

  void SendWhileReceiving() {
    if (to_ && from_) {
      communicator_.SendReceive(out_.Next(), *to_, in_.Next(), *from_, stream_);
    } else {
      Send();
      Receive();
    }
  }

  // With the rank that is both `to` and `from`. The lower of the two begins.
  void PingPong() {
    const bool begins = communicator_.rank() < to_;
    if (begins) Send();
    Receive();
    if (!begins) Send();
  }

  // Before messages that are to be checked.
  void Poison() {
    out_.Rewind();
    in_.Rewind();
    Pattern::Poison().Fill(in_.current(), stream_);
  }

  void Check() {
    in_.Rewind();
    if (from_) Pattern::Noise(*from_).Check(in_.current(), stream_, "the partner's message");
  }

 private:
  Communicator& communicator_;
  Stream& stream_;
  std::optional<int> to_;
  std::optional<int> from_;
  Ring out_;
  Ring in_;
};

}  // namespace rankbench
