#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/result/name.h"
#include "rankbench/tools/compare/model/verdict.h"
#include "rankbench/tools/compare/stats/launch_effect.h"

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
  double false_alarms = 0;  // The share of comparisons with any regression.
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
  std::vector<Name> names;
  Matrix logarithms;  // A row for each name.

  // The rows that measure the host's own speed. None of them is ever slowed.
  struct Reference {
    std::vector<double> logarithms;
    double spread = 0;  // Of the repetitions of a launch.
  };
  std::vector<Reference> references;
};

// Splits the launches into two sides again and again, and judges them as they are and with one
// benchmark slowed. Throws InputError if there are too few.
Calibration Calibrate(const Recording& recording, const CalibrationOptions& options);

}  // namespace rankbench::compare
