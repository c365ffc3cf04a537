// The time and the GPU memory of work that a process does only once, such as creating its context.

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "rankbench/common/backend/gpu_monitor.h"

namespace rankbench {

struct Cost {
  double seconds = 0;

  // By how much the GPU's free memory fell, which includes what other ranks on that GPU took. Empty
  // where it cannot be read.
  std::optional<std::int64_t> gpu_bytes;

  // Another process took or freed GPU memory meanwhile, so `gpu_bytes` is not the work's.
  bool disturbed = false;
};

// A difference of the whole GPU's free memory needs no process id, which a container hides. Another
// process may hold memory meanwhile, as the other side of a pair does. `monitor`, which may be
// null, tells whether one changed it.
//
// Every rank must call it. `align` must wait for all of them, so that none reads the memory while
// another works.
inline Cost MeasureCost(const std::function<void()>& work,
                        const std::function<std::optional<std::size_t>()>& free_bytes,
                        const std::function<void()>& align, const GpuMonitor* monitor) {
  const auto read = [&] {
    align();
    const std::optional<std::size_t> bytes = free_bytes();
    align();
    return bytes;
  };
  const auto others_changed = monitor == nullptr ? nullptr : monitor->WatchOthersMemory();
  const std::optional<std::size_t> before = read();
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const std::optional<std::size_t> after = read();
  if (!before || !after) return {time.count()};
  return {time.count(), static_cast<std::int64_t>(*before) - static_cast<std::int64_t>(*after),
          *after > *before || (others_changed && others_changed())};
}

}  // namespace rankbench
