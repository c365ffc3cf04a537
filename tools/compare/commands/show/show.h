#pragma once

#include <memory>

#include "rankbench/tools/compare/cli/command.h"

namespace rankbench::compare {

// `show` prints a result's tables again, or plots it.
std::unique_ptr<Command> MakeShowCommand();

}  // namespace rankbench::compare
