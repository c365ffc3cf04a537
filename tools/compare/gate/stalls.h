// A benchmark's usual time is the mean of the faster half of its slices. It repeats well because it
// ignores the slower half, and so it hides a fault that strikes only some slices or operations.
// Three more measures go through the same test to find those:
//
//   median  most slices are slower
//   mean    a few slices are much slower
//   p95     a few operations within the slices are much slower
//
// They are noisier, so they have wider thresholds and can only make a verdict worse.

#pragma once

#include <string>

#include "rankbench/tools/compare/gate/outcome.h"

namespace rankbench::compare {

// The smallest change of `measure` that matters, where that of the usual speed is `threshold`.
double ThresholdOf(Measure measure, double threshold);

Design DesignFor(Measure measure, Design design);

// Adds the estimate of a measure of stalls to an outcome that has that of the usual speed.
void ApplyStall(Measure measure, const Estimate& estimate, Outcome& outcome);

// "it stalls: its mean time is 360% slower", for an outcome that has a stall.
std::string DescribeStall(const Outcome& outcome);

}  // namespace rankbench::compare
