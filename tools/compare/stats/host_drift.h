#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "rankbench/tools/compare/stats/samples.h"

namespace rankbench::compare {

// A host's own speed drifts over minutes, and the benchmarks that its CPU or memory bounds drift
// with it. Reference rows measure that speed in every launch.

// How a benchmark follows the reference rows.
struct HostFit {
  struct Slope {
    std::size_t reference = 0;  // An index into the suite.
    double value = 0;           // 1 if the benchmark slows as much as the reference does.
  };

  std::vector<Slope> slopes;
  double weight = 0;  // The variance of the drift that was taken out, in variances of a launch.
};

// An upgrade can slow the host just as drift does, and the fit would take that out too. So a
// reference row that is slower by more than this always looks worse, and the gate does not pass.
// Unchanged sides of five launches lay up to 11% apart on an H200, and 10% on an H100.
inline constexpr double kMostSilentDrift = 0.1;

// Whether a reference row differs between the sides by more than the baseline's host wandered.
bool ExceedsDrift(const Samples& reference);

// Takes the host's drift out of the other benchmarks, and returns their fits. It takes nothing out
// if a reference row exceeds its drift, since the host itself has then changed.
std::vector<std::optional<HostFit>> RemoveHostDrift(std::span<Samples> suite);

}  // namespace rankbench::compare
