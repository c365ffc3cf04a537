#pragma once

#include "rankbench/tools/compare/commands/check/runs.h"

namespace rankbench::compare {

// Dates each launch, and drops what newer runs of the same hosts have measured again. Throws
// InputError.
void KeepNewest(FleetRuns& runs, Warnings& warnings);

}  // namespace rankbench::compare
