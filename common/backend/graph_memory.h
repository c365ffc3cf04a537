#pragma once

#include <map>
#include <utility>

#include "rankbench/common/backend/device.h"

namespace rankbench {

// Memory for the calls of a Communicator that Stream::Capture records:
//
//   communicator().graph_memory().AllocateForGraphs(device(), Memory::kDevice, bytes);
//
// NCCL registers the buffers of a captured call, and forgets them only at some time after the graph
// is destroyed, or with the communicator. It finds registrations by address, so other memory that
// took a freed buffer's place would get the old one's, and with it wrong data. This memory is
// therefore used again, but not freed before the communicator is.
class GraphMemory {
 public:
  // As Device::Allocate. The result must not outlive the communicator.
  Buffer AllocateForGraphs(Device& device, Memory kind, std::size_t bytes);

 private:
  struct Block {
    Buffer memory;
    bool in_use = false;
  };

  std::multimap<std::pair<Memory, std::size_t>, Block> blocks_;
};

}  // namespace rankbench
