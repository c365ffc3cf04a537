#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "rankbench/tools/compare/model/launch.h"
#include "rankbench/tools/compare/model/verdict.h"

namespace rankbench::compare {

// Rounding must not push a change that is exactly on a bound to the other side of it.
inline constexpr double kRounding = 1e-12;

// One benchmark on two sides. Values are logarithms, a larger one is worse, and there is one per
// launch, kAbsent where the launch lacks it. Each side has at least one. Launches are numbered
// through the groups: the baseline's, then the contender's, then those of `noise`.
struct Samples {
  Name name;
  std::vector<double> baseline;
  std::vector<double> contender;
  std::vector<double> noise;           // Earlier launches, which only tell how launches vary.
  double repetition_spread = kAbsent;  // Of both sides together.
  double baseline_spread = kAbsent;    // Of the baseline's repetitions alone.
  double threshold = kDefaultThreshold;
  bool counts = true;         // Whether it is one of the tests that the correction is for.
  bool is_reference = false;  // Whether it measures the host's own speed.
  double fitted = 0;          // Parameters already taken out of the values, such as hosts' levels.
  // Each contender value is the change within a pair of launches, and the baseline is one exact 0.
  bool paired = false;

  double LogThreshold() const { return std::log1p(threshold) + kRounding; }

  std::array<std::vector<double>*, 3> groups() { return {&baseline, &contender, &noise}; }
  std::array<const std::vector<double>*, 3> groups() const {
    return {&baseline, &contender, &noise};
  }
};

}  // namespace rankbench::compare
