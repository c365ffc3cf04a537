#pragma once

#include "rankbench/common/backend/data_type.h"
#include "rankbench/common/backend/device.h"

namespace rankbench {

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

  // A send may hold its stream up until the peer receives. SendReceive does both at once, so a
  // ring of them cannot deadlock.
  virtual void Send(ConstBytes send, int to, Stream& stream) = 0;
  virtual void Receive(Bytes receive, int from, Stream& stream) = 0;
  virtual void SendReceive(ConstBytes send, int to, Bytes receive, int from, Stream& stream) = 0;

  // Lets the library use Memory::kRegistrable without staging it. Throws Skip where the backend
  // cannot.
  virtual Lease Register(Bytes memory) = 0;

  // The ncclComm_t, for calls that this interface lacks. Null on the host backend.
  virtual void* native_handle() { return nullptr; }
};

}  // namespace rankbench
