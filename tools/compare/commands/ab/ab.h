#pragma once

#include <string_view>

#include "rankbench/tools/compare/cli/options.h"

namespace rankbench::compare {

// "90s", "5m" or "1.5h" in seconds. Throws InputError.
double ParseBudget(std::string_view text);

// Launches the one command of `options.ab` into its folder, after any launches that are there: a
// given number of times, or until the threshold can be resolved or the time budget is spent.
// Returns whether all of them succeeded. Throws InputError if one leaves no usable result.
bool RecordLaunches(const Options& options, Warnings& warnings);

// Launches the two commands in pairs, each in random order, and then again if there are suspects.
// Throws InputError likewise.
Comparison RunAb(const Options& options, Warnings& warnings);

}  // namespace rankbench::compare
