#include "rankbench/common/backend/ring.h"

#include <algorithm>
#include <bit>

namespace rankbench {
namespace {

// Aligns each slot as cudaMalloc would, or a smaller one to its own size.
std::size_t StrideFor(std::size_t slot_bytes) {
  const std::size_t alignment = std::min<std::size_t>(std::bit_ceil(slot_bytes), 256);
  return (slot_bytes + alignment - 1) / alignment * alignment;
}

}  // namespace

Ring::Ring(Device& device, Memory kind, std::size_t slot_bytes)
    : Ring(device, kind, slot_bytes, SlotsFor(device, slot_bytes)) {}

Ring::Ring(Device& device, Memory kind, std::size_t slot_bytes, std::size_t slots)
    : Ring([&](std::size_t bytes) { return device.Allocate(kind, bytes); }, slot_bytes, slots) {}

Ring::Ring(const std::function<Buffer(std::size_t)>& allocate, std::size_t slot_bytes,
           std::size_t slots)
    : slot_bytes_(slot_bytes),
      stride_(StrideFor(slot_bytes)),
      slots_(slots),
      buffer_(allocate(slots_ * stride_)) {}

std::size_t Ring::SlotsFor(const Device& device, std::size_t slot_bytes) {
  const std::size_t stride = StrideFor(slot_bytes);
  return (std::bit_ceil(2 * device.cache_bytes()) + stride - 1) / stride;
}

}  // namespace rankbench
