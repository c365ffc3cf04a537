#pragma once

#include "rankbench/tools/compare/gate/outcome.h"

namespace rankbench::compare {

// Decides a benchmark that failed, was skipped or is absent in some launch. Returns whether the
// times are left to judge. They are even beside a failure that passes the gate, which would
// otherwise hide a regression.
bool DecideByStatus(const Case& benchmark, Outcome& outcome);

}  // namespace rankbench::compare
