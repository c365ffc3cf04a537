#include "rankbench/common/backend/graph_memory.h"

#include <algorithm>
#include <bit>

namespace rankbench {

Buffer GraphMemory::AllocateForGraphs(Device& device, Memory kind, std::size_t bytes) {
  // With only powers of two, all smaller blocks of a sweep together are no larger than its largest.
  const std::pair key(kind, std::bit_ceil(bytes));
  const auto [first, last] = blocks_.equal_range(key);
  auto found = std::find_if(first, last, [](const auto& entry) { return !entry.second.in_use; });
  if (found == last) found = blocks_.emplace(key, Block{device.Allocate(kind, key.second)});
  Block& block = found->second;
  block.in_use = true;
  return {Lease(block.memory.bytes().data(), [&block](void*) { block.in_use = false; }), bytes};
}

}  // namespace rankbench
