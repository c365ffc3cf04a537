#pragma once

#include <string>

namespace rankbench {

// The counter of a row whose label is a Choice's name.
inline constexpr const char* kChannels = "channels";

// How the library carried a collective out.
struct Choice {
  enum class Engine { kRegularKernel, kSymmetricKernel, kCopyEngines };

  Engine engine = Engine::kRegularKernel;
  std::string name;  // Such as "Ring/LL128", "Symmetric/AllGather_ST" or "CopyEngine".
  int channels = 0;  // Each is a thread block.

  bool operator==(const Choice&) const = default;
};

}  // namespace rankbench
