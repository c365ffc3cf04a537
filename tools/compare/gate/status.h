#pragma once

#include <cstddef>

#include "rankbench/tools/compare/gate/outcome.h"

namespace rankbench::compare {

// Whether the contender's launches hold something less than four fifths as often as the baseline's.
// `before` and `after` count the launches that hold it.
bool IsMostlyAbsent(const Case& benchmark, std::size_t before, std::size_t after);

// Decides a benchmark that failed, was skipped or is absent in some launch. Returns whether the
// times are left to judge. They are even beside a failure that passes the gate, which would
// otherwise hide a regression.
bool DecideByStatus(const Case& benchmark, Outcome& outcome);

}  // namespace rankbench::compare
