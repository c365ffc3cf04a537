#pragma once

#include <memory>

#include "rankbench/tools/compare/cli/command.h"

namespace rankbench::compare {

// `export` writes saved runs as CSV, or for Prometheus.
std::unique_ptr<Command> MakeExportCommand();

}  // namespace rankbench::compare
