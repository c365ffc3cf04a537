#pragma once

#include <memory>

#include "rankbench/tools/compare/cli/command.h"

namespace rankbench::compare {

// `ab` launches two commands in turns and compares them, or records one.
std::unique_ptr<Command> MakeAbCommand();

}  // namespace rankbench::compare
