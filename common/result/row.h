#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace rankbench {

using Context = std::map<std::string, std::string, std::less<>>;
using Counters = std::map<std::string, double, std::less<>>;

// The counter that names a rank, and so has no mean or median.
inline constexpr const char* kSlowestRank = "slowest_rank";

// The counter that is 1 where an operation has nothing to do, such as an in-place collective on one
// rank. Such a row is recorded, but its time is not judged.
inline constexpr const char* kNoWork = "no_work";

enum class Status { kMeasured, kSkipped, kFailed };

// One benchmark of one launch, as a person reads it. With repetitions, the time and the counters
// are their medians.
struct Row {
  std::string name;
  Status status = Status::kMeasured;
  std::string note;  // The label of a measured row; otherwise the reason.
  double seconds = 0;
  std::optional<double> variation;  // Standard deviation over mean of the repetitions.
  Counters counters;

  std::optional<double> Counter(std::string_view counter) const {
    const auto found = counters.find(counter);
    return found == counters.end() ? std::nullopt : std::optional(found->second);
  }
};

}  // namespace rankbench
