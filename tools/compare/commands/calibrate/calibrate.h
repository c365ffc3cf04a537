#pragma once

#include <memory>

#include "rankbench/tools/compare/cli/command.h"

namespace rankbench::compare {

// `calibrate` measures false alarms and the smallest change found, on the user's own launches.
std::unique_ptr<Command> MakeCalibrateCommand();

}  // namespace rankbench::compare
