#pragma once

#include <c10/core/Device.h>
#include <c10/util/intrusive_ptr.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>

#include "rankbench/common/backend/backend.h"

namespace c10d {
class Backend;
}

namespace rankbench {

// What the DDP step needs of LibTorch that differs between a GPU and the host. It is used inside
// RunWithTorch.
class Platform {
 public:
  virtual ~Platform() = default;

  virtual c10::Device device() const = 0;

  // Every member of `group` must call it.
  virtual c10::intrusive_ptr<c10d::Backend> Connect(const Group& group) = 0;

  // Runs `step` so that the collectives that it starts overlap it.
  virtual void Run(const std::function<void()>& step) { step(); }

  // A point in LibTorch's current stream. Inside a graph, each replay sets it anew.
  virtual std::unique_ptr<Event> Mark() = 0;

  // As Stream::Capture, for work that allocates tensors. The host has no graphs, and returns
  // `enqueue` itself.
  virtual std::function<void()> Capture(const std::function<void()>& enqueue) = 0;

  virtual void ResetPeakMemory() = 0;

  // On a GPU, the most that tensors held; on the host, the most that the process held. What was
  // held when the platform was opened is other benchmarks', and does not count.
  virtual std::optional<std::size_t> PeakMemoryBytes() = 0;
};

// While the result lives, the process can grow by no more than `budget_bytes`. Linux would grant a
// batch that is too large and kill a process later; under a limit, the allocation fails instead.
[[nodiscard]] Lease LimitGrowth(std::size_t budget_bytes);

std::unique_ptr<Platform> OpenHostPlatform(Stream& stream);

std::unique_ptr<Platform> OpenCudaPlatform(c10::Device device);

inline std::unique_ptr<Platform> OpenPlatform(c10::Device device, Stream& stream) {
  return device.is_cuda() ? OpenCudaPlatform(device) : OpenHostPlatform(stream);
}

}  // namespace rankbench
