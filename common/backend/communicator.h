// Collectives and messages between the ranks of a group, by NCCL or on the host backend by MPI:
//
//   communicator().AllReduce(input.bytes(), output.bytes(), {}, stream());
//
// As in device.h, a function whose default throws Skip is offered only by some backends.

#pragma once

#include <compare>
#include <functional>
#include <optional>
#include <span>

#include "rankbench/common/backend/data_type.h"
#include "rankbench/common/backend/device.h"
#include "rankbench/common/result/choice.h"

namespace rankbench {

class GraphMemory;

// How a communicator is made. A benchmark sets them in its Case:
//
//   suite.Add(registered.With("max_ctas", 8)).settings = {.max_ctas = 8};
struct CommunicatorSettings {
  int max_ctas = 0;           // The most thread blocks that a call may use. 0 leaves it to NCCL.
  bool copy_engines = false;  // Collectives on symmetric windows use no thread block at all.

  auto operator<=>(const CommunicatorSettings&) const = default;
};

// Moves Memory::kDevice between the ranks of a group. Calls queue their work on a stream, and
// every rank must make each collective call, in the same order.
//
// Where one view is n times the other, it holds a block per rank. A call is in place when the
// smaller view is the caller's block of the larger, or when the two are the same; ReduceScatter
// may then overwrite all of its input. A reduction that the backend lacks throws Skip, on all ranks
// alike.
class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  virtual void AllReduce(ConstBytes send, Bytes receive, Reduction reduction, Stream& stream) = 0;
  virtual void ReduceScatter(ConstBytes send, Bytes receive, Reduction reduction,
                             Stream& stream) = 0;
  virtual void Reduce(ConstBytes send, Bytes receive, Reduction reduction, int root,
                      Stream& stream) = 0;
  virtual void AllGather(ConstBytes send, Bytes receive, Stream& stream) = 0;
  virtual void Broadcast(ConstBytes send, Bytes receive, int root, Stream& stream) = 0;
  virtual void Gather(ConstBytes send, Bytes receive, int root, Stream& stream) = 0;
  virtual void Scatter(ConstBytes send, Bytes receive, int root, Stream& stream) = 0;

  // Never in place.
  virtual void AllToAll(ConstBytes send, Bytes receive, Stream& stream) = 0;

  // Sends `send[r]` to rank r, and receives `receive[r]` from it. A block has the same size at both
  // ends, which may be 0. No block that is received overlaps another block. The lists themselves
  // are not needed once the call has returned.
  virtual void AllToAllV(std::span<const ConstBytes> /*send*/, std::span<const Bytes> /*receive*/,
                         Stream& /*stream*/) {
    throw Skip("this backend has no all-to-all with uneven splits");
  }

  // A send may hold its stream up until the peer receives. SendReceive does both at once, so a
  // ring of them cannot deadlock.
  virtual void Send(ConstBytes send, int to, Stream& stream) = 0;
  virtual void Receive(Bytes receive, int from, Stream& stream) = 0;
  virtual void SendReceive(ConstBytes send, int to, Bytes receive, int from, Stream& stream) = 0;

  // Lets the library use Memory::kRegistrable without staging it.
  virtual Lease Register(Bytes /*memory*/) { throw Skip("only NCCL registers buffers"); }

  // Every rank must call it, with the same amount of Memory::kRegistrable, and later use the same
  // offsets in it. Throws Skip where the library is too old. A library that cannot use the window
  // takes its regular path in silence, so ask ChoiceFor what ran.
  virtual Lease RegisterWindow(Bytes /*memory*/) {
    throw Skip("this backend has no symmetric windows");
  }

  // Memory for the calls that Stream::Capture records. See graph_memory.h.
  virtual GraphMemory& graph_memory() { throw Skip("this backend has no graphs"); }

  // Runs `calls`, which are slower than usual, and tells how the last collective among them is
  // carried out. Empty on all ranks but 0, for sends and receives, and where the library is silent.
  virtual std::optional<Choice> ChoiceFor(const std::function<void()>& calls) {
    calls();
    return std::nullopt;
  }

  // The ncclComm_t, for calls that this interface lacks. Null on the host backend.
  virtual void* native_handle() { return nullptr; }
};

}  // namespace rankbench
