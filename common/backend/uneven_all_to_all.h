#pragma once

#include <span>

#include "rankbench/common/backend/device.h"

namespace rankbench {

// An ability of a Communicator: an all-to-all whose blocks differ in size.
class UnevenAllToAll {
 public:
  virtual ~UnevenAllToAll() = default;

  // Sends `send[r]` to rank r, and receives `receive[r]` from it. A block has the same size at both
  // ends, which may be 0. No block that is received overlaps another block. The lists themselves
  // are not needed once the call has returned.
  virtual void AllToAllV(std::span<const ConstBytes> send, std::span<const Bytes> receive,
                         Stream& stream) = 0;
};

}  // namespace rankbench
