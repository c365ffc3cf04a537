// A rank's device, with its memory and its streams. A benchmark is written once against these, and
// runs on every backend:
//
//   const Buffer from = device().Allocate(Memory::kPinned, bytes);
//   const Buffer to = device().Allocate(Memory::kDevice, bytes);
//   stream().Copy(to.bytes(), from.bytes());
//   stream().Wait();
//
// What only some backends can do is a function whose default throws Skip. A benchmark just calls
// it, and is skipped with the reason where it is not offered.

#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "rankbench/common/base/error.h"

namespace rankbench {

class GpuProgram;
class Kernels;
struct ProductShape;

// Views of memory. They may point into a GPU, so only a Stream reads or writes through them.
using Bytes = std::span<std::byte>;
using ConstBytes = std::span<const std::byte>;

enum class Memory {
  kPageable,
  kPinned,
  kDevice,
  kRegistrable,  // Device memory for Communicator::Register.
};

// Holds something that a backend gave out, such as a registration, and gives it back when
// destroyed. Work that uses it must have been waited for.
using Lease = std::unique_ptr<void, std::function<void(void*)>>;

class Buffer {
 public:
  Buffer(Lease memory, std::size_t size) : memory_(std::move(memory)), size_(size) {}

  Bytes bytes() const { return {static_cast<std::byte*>(memory_.get()), size_}; }

 private:
  Lease memory_;
  std::size_t size_;
};

// Device memory that the other ranks of a host can read and write:
//
//   const SharedBuffer own = device().AllocateShared(bytes);
//   const Buffer theirs = device().OpenShared(group().AllGather(own.handle)[partner]);
struct SharedBuffer {
  Buffer buffer;
  std::string handle;  // Any bytes. It names the buffer to other processes.
};

// Queues one matrix product. The matrices are whole buffers of Memory::kDevice.
using Multiply = std::function<void(Bytes c, ConstBytes a, ConstBytes b)>;

// A point in a stream's work.
class Event {
 public:
  virtual ~Event() = default;

  // Blocks until the stream has reached this point. Any thread may call it.
  virtual void Wait() = 0;

  // Waits for this point, then gives the time that the device took from `earlier` to it.
  virtual double SecondsSince(Event& earlier) = 0;

  // Whether the stream has reached this point. It does not wait.
  virtual bool IsComplete() { throw Skip("this backend cannot query an event"); }
};

// A queue of work that runs in order, some time after it is queued. Until it has been waited for,
// the caller must keep the memory that it uses alive and leave it alone.
class Stream {
 public:
  virtual ~Stream() = default;

  // Between any two kinds of memory. The views have the same size and do not overlap.
  virtual void Copy(Bytes to, ConstBytes from) = 0;

  virtual std::unique_ptr<Event> Record() = 0;

  // A cheaper event that only orders work, as frameworks use. It is not for SecondsSince.
  virtual std::unique_ptr<Event> RecordUntimed() { return Record(); }

  // Moves an event that a stream of this device gave to the present end of this stream's work.
  virtual void RecordAgain(Event& /*event*/) { throw Skip("this backend cannot reuse an event"); }

  // What is queued from now on runs only once another stream has reached `event`.
  virtual void After(Event& event) = 0;

  // Blocks until all that was queued has finished.
  virtual void Wait() = 0;

  // Records what `enqueue` queues on this stream without running it, and returns a function that
  // queues all of it at once.
  virtual std::function<void()> Capture(const std::function<void()>& enqueue) {
    return Instantiate(CaptureGraph(enqueue));
  }

  // The two steps of Capture. The function does not need the graph to stay.
  virtual Lease CaptureGraph(const std::function<void()>& /*enqueue*/) {
    throw Skip("the host backend has no graphs");
  }
  virtual std::function<void()> Instantiate(const Lease& /*graph*/) {
    throw Skip("the host backend has no graphs");
  }

  // The cudaStream_t, for a library that queues work itself. Null on the host backend.
  virtual void* native_handle() = 0;
};

// The GPU of this rank, or on the host backend its share of the host's memory.
class Device {
 public:
  virtual ~Device() = default;

  // The contents are undefined. Throws OutOfMemory, also where memory cannot be pinned.
  virtual Buffer Allocate(Memory kind, std::size_t bytes) = 0;

  // Pins pageable memory where it is. Throws OutOfMemory.
  virtual Lease Pin(Bytes pageable) = 0;

  // The stream with the least overhead. On the host backend it works on the calling thread.
  virtual Stream& stream() = 0;

  // A stream whose work overlaps that of the caller and of other streams.
  virtual std::unique_ptr<Stream> NewStream() = 0;

  // The size of the last-level cache in front of Memory::kDevice.
  virtual std::size_t cache_bytes() const = 0;

  // The driver pins memory in blocks of this size, and serves a smaller allocation from any block
  // that has room. 0 where each allocation is pinned on its own.
  virtual std::size_t pinned_block_bytes() const { return 0; }

  // What is left of Memory::kDevice. Empty where that is the host's memory.
  virtual std::optional<std::size_t> FreeBytes() const { return std::nullopt; }

  // Asks the driver whether `address` is pageable, pinned or device memory.
  virtual Memory KindOf(const void* /*address*/) const {
    throw Skip("this backend has no driver to ask about a pointer");
  }

  // See kernels.h. The first call compiles them, and throws Skip where the build cannot.
  virtual Kernels& kernels() { throw Skip("this backend has no kernels"); }

  // See gpu_program.h. Throws Skip where the build has no NVRTC, or that cannot compile the source
  // for this GPU.
  virtual std::unique_ptr<GpuProgram> Compile(const std::string& /*source*/) {
    throw Skip("this backend has no compiler for kernels");
  }

  // See matrix_products.h. Products that were planned for different streams may run at once. Throws
  // Skip where the device or the build cannot do it: fp8 needs a recent GPU, and an n and a k that
  // 16 divides. The host backend runs a plain loop of about 1 GFLOP/s.
  virtual Multiply PlanProduct(const ProductShape& /*shape*/, Stream& /*stream*/) {
    throw Skip("this backend has no matrix products");
  }

  // The contents are undefined.
  virtual SharedBuffer AllocateShared(std::size_t /*bytes*/) {
    throw Skip("this backend has no peer memory");
  }

  // The whole SharedBuffer of another process. The result must be destroyed before that buffer is.
  // Throws Skip where this device cannot reach it.
  virtual Buffer OpenShared(const std::string& /*handle*/) {
    throw Skip("this backend has no peer memory");
  }
};

}  // namespace rankbench
