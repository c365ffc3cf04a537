// The time and the GPU memory of work that a process does only once, such as creating its context.

#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

namespace rankbench {

struct Cost {
  double seconds = 0;

  // By how much the GPU's free memory fell, which includes what other ranks on that GPU took. Empty
  // where it cannot be read.
  std::optional<std::int64_t> gpu_bytes;
};

// A difference of the whole GPU's free memory needs no process id, which a container hides. Another
// process may hold memory meanwhile, as the other side of a pair does, but must not change it.
//
// Every rank must call it. `align` must wait for all of them, so that none reads the memory while
// another works.
inline Cost MeasureCost(const std::function<void()>& work,
                        const std::function<std::optional<std::size_t>()>& free_bytes,
                        const std::function<void()>& align) {
  const auto read = [&] {
    align();
    const std::optional<std::size_t> bytes = free_bytes();
    align();
    return bytes;
  };
  const std::optional<std::size_t> before = read();
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const std::optional<std::size_t> after = read();
  if (!before || !after) return {time.count()};
  return {time.count(), static_cast<std::int64_t>(*before) - static_cast<std::int64_t>(*after)};
}

}  // namespace rankbench
