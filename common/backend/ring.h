#pragma once

#include <cstddef>

#include "rankbench/common/backend/device.h"

namespace rankbench {

// Equal buffers to use in turn, so that a small size does not measure the cache.
class Ring {
 public:
  // As many slots as fill twice the device's cache, rounded up to a power of two; at least one.
  Ring(Device& device, Memory kind, std::size_t slot_bytes);
  Ring(Device& device, Memory kind, std::size_t slot_bytes, std::size_t slots);

  // On memory from `allocate`, which is given the number of bytes.
  Ring(const std::function<Buffer(std::size_t)>& allocate, std::size_t slot_bytes,
       std::size_t slots);

  // The count that the first constructor chooses.
  static std::size_t SlotsFor(const Device& device, std::size_t slot_bytes);

  std::size_t slots() const { return slots_; }
  std::size_t stride() const { return stride_; }
  Bytes all() const { return buffer_.bytes(); }
  Bytes current() const { return all().subspan(offset_, slot_bytes_); }

  // Returns the current slot and moves on.
  Bytes Next() {
    const Bytes slot = current();
    offset_ += stride_;
    if (offset_ == all().size()) offset_ = 0;
    return slot;
  }

  void Rewind() { offset_ = 0; }

 private:
  std::size_t slot_bytes_;
  std::size_t stride_;
  std::size_t slots_;
  Buffer buffer_;
  std::size_t offset_ = 0;
};

}  // namespace rankbench
