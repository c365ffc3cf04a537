// Launches that died or hung, and left too little in a side's folder to say so themselves.

#pragma once

#include <span>
#include <string>

#include "rankbench/tools/compare/read/parsed_file.h"

namespace rankbench::compare {

// Leaving out a file that is no result would hide a launch that died before it printed one. Such a
// file is named as the `launches` are but for its numbers, or has their extension and shows a
// failure. Throws InputError if one of `other_paths` does.
void RefuseLostLaunches(std::span<const Launch> launches, std::span<const std::string> other_paths);

// A log without a footer may be an excerpt. Beside a log that goes on from its last row, it is a
// run that hung or was killed, and is marked as incomplete.
void MarkCutLogs(std::span<Launch> launches);

}  // namespace rankbench::compare
