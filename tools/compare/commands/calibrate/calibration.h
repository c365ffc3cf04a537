#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/model/table.h"
#include "rankbench/tools/compare/model/verdict.h"

namespace rankbench::compare {

inline constexpr auto kPlantedChanges =
    std::to_array<double>({0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3, 0.5, 1});

struct CalibrationOptions {
  int launches = kDefaultLaunches;  // A side.
  int draws = 1000;
  unsigned seed = 1;
  double threshold = kDefaultThreshold;
};

// How the verdict does when the sides run in one way.
struct Schedule {
  std::string_view name;
  double false_alarms = 0;  // The share of comparisons that fail, with exit status 1.
  double undecided = 0;     // Of those with exit status 3.
  double inconclusive = 0;  // The mean share of the benchmarks.
  std::array<double, kPlantedChanges.size()> found{};  // The share of each planted change.

  // The smallest planted change that is found nine times in ten.
  std::optional<double> Resolution() const;
};

struct Calibration {
  CalibrationOptions options;
  std::size_t launches = 0;
  std::size_t benchmarks = 0;
  double median_noise = 0;  // Standard deviations between launches, as shares.
  double worst_noise = 0;
  std::string worst_name;
  std::vector<Schedule> schedules;
};

// Launches of one unchanged program, in order and with every time present.
struct Recording {
  std::vector<Track> benchmarks;
  std::vector<Track> references;  // They measure the host's own speed. None of them is ever slowed.
};

// Splits the launches into two sides again and again, and judges them as they are and with one
// benchmark slowed. Throws InputError if there are too few.
Calibration Calibrate(const Recording& recording, const CalibrationOptions& options);

}  // namespace rankbench::compare
