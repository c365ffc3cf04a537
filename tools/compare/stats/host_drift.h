#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "rankbench/tools/compare/stats/samples.h"

namespace rankbench::compare {

// A host's own speed drifts over minutes, and the benchmarks that its CPU or memory bounds drift
// with it. Reference rows measure that speed in every launch.

// How a benchmark follows a reference row.
struct HostFit {
  std::size_t reference = 0;  // An index into the suite.
  double slope = 0;           // 1 if it slows as much as the reference does.
  double drift = 0;           // What was taken out of the change between the sides.
  double weight = 0;          // The variance of `drift`, in variances of a launch.
};

// Whether a reference row differs between the sides by more than a host drifts, given how it
// varies between the launches of a side.
bool ExceedsDrift(const Samples& reference);

// Takes the host's drift out of the benchmarks that follow a reference row, and returns their fits.
std::vector<std::optional<HostFit>> RemoveHostDrift(std::span<Samples> suite);

}  // namespace rankbench::compare
