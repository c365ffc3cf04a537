#pragma once

#include "rankbench/tools/compare/gate/outcome.h"

namespace rankbench::compare {

// Holds the contender to the rules' absolute limits, whatever the baseline did. A limit on a
// benchmark that has no time is not met.
void ApplyLimits(const Case& benchmark, Outcome& outcome);

}  // namespace rankbench::compare
