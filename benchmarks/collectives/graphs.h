#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "rankbench/common/backend/device.h"

namespace rankbench {

// CUDA graphs of a collective's calls, which together go through the slots of its buffers. A graph
// keeps the addresses that it was captured with, so one alone would work within the cache.
class Graphs {
 public:
  // Each `call` must queue one call, on the next of `slots` slots. Throws Skip on the host backend.
  Graphs(Device& device, std::size_t slots, const std::function<void()>& call);

  std::size_t size() const { return graphs_.size(); }
  std::size_t calls_in_each() const { return calls_in_each_; }

  // The first graph starts at the first slot.
  void LaunchFirst() const { graphs_.front()(); }
  void LaunchNext();

  // The smallest sizes have too many slots to capture. The cache then needs Evict after each lap.
  bool fit_in_cache() const { return filler_.has_value(); }
  void Evict();

 private:
  Stream& stream_;
  std::size_t calls_in_each_;
  std::vector<std::function<void()>> graphs_;
  std::size_t next_ = 0;
  std::optional<Buffer> filler_;
};

}  // namespace rankbench
