#pragma once

#include "rankbench/tools/compare/cli/options.h"
#include "rankbench/tools/compare/commands/sweep/tuning.h"

namespace rankbench::compare {

// Launches the command of `options.ab` in turns under each combination of `options.variables` and
// under none, and then the default and the nominated ones again. Throws InputError if the default
// fails, or if a setting does not reach all of rankbench's ranks.
Tuning RunSweep(const Options& options, Warnings& warnings);

}  // namespace rankbench::compare
