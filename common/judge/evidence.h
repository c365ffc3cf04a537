// Faults that come and go. A median hides them, since it ignores the slower half of its values.

#pragma once

#include <vector>

#include "rankbench/common/judge/shares.h"

namespace rankbench {

// How many times its usual time a row takes in at least a quarter of its slices. It is 1 for a row
// that is steady, or was not measured in slices.
double StallOf(const Row& row);

// The rows that stall, and the benchmarks that collapsed for a quarter of a burn-in or more. Only
// what the hardware bounds is judged, since other times wander too far on a healthy host.
std::vector<Shortfall> FindUnsteadiness(const LaunchView& launch);

}  // namespace rankbench
