// The figure by which users know a benchmark: its family's headline, such as the bus bandwidth.

#pragma once

#include <optional>
#include <span>
#include <string>

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// The one of its family's headline counters that stands for `row`, if it has any.
std::optional<CounterInfo> HeadlineOf(const Row& row, const FamilyInfo& family);

// How fast a benchmark is.
struct Speed {
  double seconds = kAbsent;
  double headline = kAbsent;  // Absent if the benchmark goes by its time.
  std::string unit;
  std::string kind;  // Said after the unit, where that alone would mislead.

  // Of `results`, which may be null, at the time `seconds`. A rate is that of their work in that
  // time, so that the two agree. Any other headline is as they measured it.
  static Speed At(double seconds, std::span<const Row* const> results,
                  const std::optional<CounterInfo>& counter);

  bool is_rate() const { return unit.ends_with("/s"); }

  // "362 GB/s", or else "5.40 us", or else empty.
  std::string Describe() const;
};

// "362 -> 328 GB/s busbw", or "5.40 us -> 6.10 us" unless both have a headline.
std::string DescribeSpeeds(const Speed& before, const Speed& after);

}  // namespace rankbench::compare
