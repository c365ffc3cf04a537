#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace rankbench::compare {

// In the order in which reports list them.
enum class Verdict {
  kRegressed,
  kFailed,
  kMissing,
  kImproved,
  kInconclusive,
  kNew,
  kSkipped,
  kNoWork,
  kUnchanged
};

inline constexpr auto kVerdictNames =
    std::to_array<std::string_view>({"regressed", "failed", "missing", "improved", "inconclusive",
                                     "new", "skipped", "no_work", "unchanged"});

constexpr std::string_view NameOf(Verdict verdict) {
  return kVerdictNames.at(static_cast<std::size_t>(verdict));
}

inline constexpr double kDefaultThreshold = 0.05;
inline constexpr int kDefaultLaunches = 5;

}  // namespace rankbench::compare
