#pragma once

#include <memory>

#include "rankbench/tools/compare/cli/command.h"

namespace rankbench::compare {

// `sweep` launches a command under combinations of variables, and finds the fastest.
std::unique_ptr<Command> MakeSweepCommand();

}  // namespace rankbench::compare
