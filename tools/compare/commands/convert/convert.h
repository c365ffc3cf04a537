#pragma once

#include <memory>

#include "rankbench/tools/compare/cli/command.h"

namespace rankbench::compare {

// `convert` writes a log or the JSON of nccl-tests as rankbench's JSON.
std::unique_ptr<Command> MakeConvertCommand();

}  // namespace rankbench::compare
