// Small kernels that move and check memory.
//
//   Kernels& kernels = KernelsOf(device());
//   kernels.Write(buffer.bytes(), {.first = 1, .step = 2}, stream());

#pragma once

#include <cstddef>
#include <cstdint>

#include "rankbench/common/backend/device.h"

namespace rankbench {

// Test data that a kernel writes and checks at the speed of the memory: 64-bit words, of which each
// is `step` more than the one before. All arithmetic on words wraps around.
struct Sequence {
  std::uint64_t first = 0;
  std::uint64_t step = 0;

  std::uint64_t operator[](std::uint64_t index) const { return first + index * step; }
};

// A word of Memory::kDevice, in which a kernel leaves its result. Set and Get wait for the stream.
class DeviceWord {
 public:
  explicit DeviceWord(Device& device)
      : buffer_(device.Allocate(Memory::kDevice, sizeof(std::uint64_t))) {}

  Bytes bytes() const { return buffer_.bytes(); }

  void Set(std::uint64_t value, Stream& stream) const {
    stream.Copy(bytes(), std::as_bytes(std::span(&value, 1)));
    stream.Wait();
  }

  std::uint64_t Get(Stream& stream) const {
    std::uint64_t value = 0;
    stream.Copy(std::as_writable_bytes(std::span(&value, 1)), bytes());
    stream.Wait();
    return value;
  }

 private:
  Buffer buffer_;
};

// Each call queues one kernel. Its memory may be the device's, a peer's or pinned. A view starts at
// a multiple of kVectorBytes, and unless it is only copied, its size is such a multiple too.
class Kernels {
 public:
  static constexpr std::size_t kVectorBytes = 16;

  virtual ~Kernels() = default;

  virtual void Write(Bytes to, Sequence words, Stream& stream) = 0;

  // Lowers `matching` to the number of words before the first that is not the expected one.
  virtual void Read(ConstBytes from, Sequence expected, DeviceWord& matching, Stream& stream) = 0;

  virtual void Copy(Bytes to, ConstBytes from, Stream& stream) = 0;

  // a = b + scale x c, word by word.
  virtual void Triad(Bytes a, ConstBytes b, ConstBytes c, std::uint64_t scale, Stream& stream) = 0;

  // Adds a hash of every word and its place to `sum`.
  virtual void Digest(ConstBytes from, DeviceWord& sum, Stream& stream) = 0;

  // One thread replaces `offset`, `hops` times, by the word at that offset of `chain` modulo the
  // chain's size, which is a power of two. On a GPU, each call runs on the next multiprocessor.
  virtual void Chase(ConstBytes chain, std::uint64_t hops, DeviceWord& offset, Stream& stream) = 0;

  // Adds 1 to the first word: the least work that shows that a kernel ran.
  virtual void Increment(Bytes count, Stream& stream) = 0;
};

inline Kernels& KernelsOf(Device& device) { return device.kernels(); }

}  // namespace rankbench
