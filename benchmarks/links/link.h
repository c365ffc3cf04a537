#pragma once

#include <optional>

#include "rankbench/benchmarks/transfer_buffers.h"
#include "rankbench/fixtures/fixture.h"

namespace rankbench {

// The buffers for messages on the device: those with the data of rank `sent`, and those for the
// data of rank `received`. Either may be absent.
inline TransferBuffers MessageBuffers(const Fixture& fixture, std::optional<int> sent,
                                      std::optional<int> received, std::size_t bytes) {
  const auto end = [](std::optional<int> rank) -> std::optional<TransferEnd> {
    if (!rank) return std::nullopt;
    return TransferEnd{Memory::kDevice, Pattern::Noise(*rank)};
  };
  return {fixture, end(sent), end(received), bytes, Ring::SlotsFor(fixture.device(), bytes)};
}

// This rank's messages to one rank of its communicator and from one. Either may be absent.
class Link {
 public:
  Link(const Fixture& fixture, std::optional<int> to, std::optional<int> from, std::size_t bytes)
      : communicator_(fixture.communicator()),
        stream_(fixture.stream()),
        to_(to),
        from_(from),
        buffers_(MessageBuffers(fixture, communicator_.rank(), from, bytes)) {}

  void Send() {
    if (to_) communicator_.Send(buffers_.NextSource(), *to_, stream_);
  }

  void Receive() {
    if (from_) communicator_.Receive(buffers_.NextTarget(), *from_, stream_);
  }

  void SendWhileReceiving() {
    if (to_ && from_) {
      communicator_.SendReceive(buffers_.NextSource(), *to_, buffers_.NextTarget(), *from_,
                                stream_);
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

  void Poison() { buffers_.Poison(); }
  void Check() { buffers_.Check("the partner's message"); }

 private:
  Communicator& communicator_;
  Stream& stream_;
  std::optional<int> to_;
  std::optional<int> from_;
  TransferBuffers buffers_;
};

}  // namespace rankbench
