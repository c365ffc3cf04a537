#pragma once

#include <memory>

#include "rankbench/tools/compare/cli/command.h"

namespace rankbench::compare {

// `check` gives each host a verdict, without a baseline.
std::unique_ptr<Command> MakeCheckCommand();

}  // namespace rankbench::compare
