#pragma once

#include <memory>

#include "rankbench/tools/compare/cli/command.h"

namespace rankbench::compare {

// `history` finds when benchmarks changed in a folder of results, or splits it by a context key.
std::unique_ptr<Command> MakeHistoryCommand();

}  // namespace rankbench::compare
