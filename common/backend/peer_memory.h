// Device memory that the other ranks of a host can read and write, as an ability of a Device.
//
//   const SharedBuffer own = peers.AllocateShared(bytes);
//   const Buffer theirs = peers.OpenShared(group().AllGather(own.handle)[partner]);

#pragma once

#include <cstddef>
#include <string>

#include "rankbench/common/backend/device.h"

namespace rankbench {

struct SharedBuffer {
  Buffer buffer;
  std::string handle;  // Any bytes. It names the buffer to other processes.
};

class PeerMemory {
 public:
  virtual ~PeerMemory() = default;

  // The contents are undefined. Throws Skip.
  virtual SharedBuffer AllocateShared(std::size_t bytes) = 0;

  // The whole buffer of another process. The result must be destroyed before that buffer is.
  // Throws Skip where this device cannot reach it.
  virtual Buffer OpenShared(const std::string& handle) = 0;
};

}  // namespace rankbench
