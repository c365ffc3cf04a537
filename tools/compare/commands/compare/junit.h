#pragma once

#include <string>

#include "rankbench/tools/compare/commands/check/health.h"
#include "rankbench/tools/compare/gate/comparison.h"

namespace rankbench::compare {

// A test case per benchmark. It fails exactly where the gate does.
std::string WriteJunit(const Comparison& comparison);

// A test case per host. One that is not healthy is skipped, unless it fails the check.
std::string WriteJunit(const FleetHealth& fleet);

}  // namespace rankbench::compare
