#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/result/known_families.h"
#include "rankbench/common/result/result.h"

namespace rankbench::compare {

// Stands for a number that a file does not give.
inline constexpr double kAbsent = std::numeric_limits<double>::quiet_NaN();

// Rules name the two times of a row as they name a counter. Both are in seconds.
inline constexpr std::string_view kRealTime = "real_time";
inline constexpr std::string_view kCpuTime = "cpu_time";

// The mean over ranks, which is the time that nccl-tests gives. It is always read.
inline constexpr std::string_view kRankMeanMs = "rank_mean_ms";

// A benchmark in one launch: the median of its repetitions.
struct Measurement : NamedRow {
  using NamedRow::NamedRow;

  double spread = kAbsent;  // Of the repetitions' times, as a share of the time.
  Counters counter_spreads;

  // A reference row is judged by the mean of the middle half of its repetitions. A CPU's clock
  // moves in steps of about 4%, so their median lands on one step and hides how long the others
  // lasted.
  std::optional<double> midmean_seconds;
};

// One file, which is one launch of a program.
struct Launch {
  std::string path;
  Context context;
  std::vector<Measurement> results;  // No two have one name.
  std::vector<Finding> findings;
  Families families;             // As the file describes them.
  std::optional<double> date;    // Seconds since 1970.
  std::string incomplete;        // Why, if the file does not hold the whole run.
  bool threaded = false;         // Some benchmark ran on several threads.
  rankbench::Timeline timeline;  // Of a burn-in.

  // What the family's counters mean, also where the file does not say.
  FamilyInfo Describe(std::string_view family) const { return InfoOf(family, families); }

  // Whether the benchmark measures the host's own speed.
  bool IsReference(const Name& name) const {
    const auto family = families.find(name.family());
    return family != families.end() && family->second.reference;
  }
};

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
