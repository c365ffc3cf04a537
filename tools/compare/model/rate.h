// The rate by which users know a benchmark, such as its bus bandwidth.

#pragma once

#include <array>
#include <string>
#include <string_view>

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

struct RateCounter {
  std::string_view name;
  std::string_view unit;
  std::string_view kind;  // Said after the unit, where a row has two such rates.
};

// A row goes by the first of these that it has. They are always read.
inline constexpr auto kRateCounters = std::to_array<RateCounter>(
    {{"busbw_GBps", "GB/s", " busbw"}, {"algbw_GBps", "GB/s", ""}, {"tflops", "TFLOP/s", ""}});

// How fast a benchmark is.
struct Speed {
  double seconds = kAbsent;
  double rate = kAbsent;
  const RateCounter* counter = nullptr;  // Null if it has no rate, or is too small to go by one.

  // At the time `seconds`, for the work that `result` did. That may be null.
  static Speed At(double seconds, const Row* result);

  // "362 GB/s", or else "5.40 us", or else empty.
  std::string Describe() const;
};

// "362 -> 328 GB/s busbw", or "5.40 us -> 6.10 us" unless both have the same kind of rate.
std::string DescribeSpeeds(const Speed& before, const Speed& after);

}  // namespace rankbench::compare
