#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/result/name.h"

namespace rankbench {

using Context = std::map<std::string, std::string, std::less<>>;
using Counters = std::map<std::string, double, std::less<>>;

// Empty where the context lacks `key`.
inline std::string ValueOf(const Context& context, std::string_view key) {
  const auto entry = context.find(key);
  return entry == context.end() ? "" : entry->second;
}

// Stands for a number that a file does not give.
inline constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();

// The counter that names a rank, and so has no mean or median.
inline constexpr const char* kSlowestRank = "slowest_rank";

// The counter that is 1 where an operation has nothing to do, such as an in-place collective on one
// rank. Such a row is recorded, but its time is not judged.
inline constexpr const char* kNoWork = "no_work";

enum class Status { kMeasured, kSkipped, kFailed };

// One benchmark of one launch, as tables, findings and the gate see it. With repetitions, the time
// and the counters are their medians.
struct Row {
  Name name;
  Status status = Status::kMeasured;
  std::string note;  // The label of a measured row; otherwise the reason.
  double seconds = 0;
  std::optional<double> variation;  // Standard deviation over mean of the repetitions.
  Counters counters;

  std::optional<MedianBounds> bounds;  // Of its seconds, where it has enough repetitions.
  double spread = kAbsent;             // As `variation`, but one stalled repetition leaves it be.
  Counters counter_spreads;
  // The mean of the faster half of its slices, if it was measured in slices. Noise only adds time,
  // so this repeats better than the median. It is blind to stalls, which the mean shows.
  double usual_seconds = kAbsent;
  double mean_seconds = kAbsent;           // Where it has several repetitions.
  std::vector<double> repetition_seconds;  // In order. Only the launch of a pair keeps them.

  std::optional<double> Counter(std::string_view counter) const {
    const auto found = counters.find(counter);
    return found == counters.end() ? std::nullopt : std::optional(found->second);
  }
};

}  // namespace rankbench
