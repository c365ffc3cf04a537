#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/result/known_families.h"
#include "rankbench/common/result/result.h"

namespace rankbench::compare {

// Rules name the two times of a row as they name a counter. Both are in seconds.
inline constexpr std::string_view kRealTime = "real_time";
inline constexpr std::string_view kCpuTime = "cpu_time";

// Row::usual_seconds and Row::mean_seconds, by names that no rule can spell.
inline constexpr std::string_view kUsualTime = "usual time";
inline constexpr std::string_view kMeanTime = "mean time";

// The time that one operation in twenty exceeds. It is always read.
inline constexpr std::string_view kP95Ms = "p95_ms";

// The mean over ranks, which is the time that nccl-tests gives. It is always read.
inline constexpr std::string_view kRankMeanMs = "rank_mean_ms";

using Launches = std::vector<const Launch*>;

inline Launches PointersTo(const std::vector<Launch>& launches) {
  Launches pointers;
  pointers.reserve(launches.size());
  for (const Launch& launch : launches) pointers.push_back(&launch);
  return pointers;
}

// What the user should know and what does not end the command.
using Warnings = std::vector<std::string>;

}  // namespace rankbench::compare
