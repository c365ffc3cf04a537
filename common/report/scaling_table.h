#pragma once

#include <span>
#include <string>

#include "rankbench/common/result/row.h"

namespace rankbench {

// The tables of ddp_step: what it ran on, then a table for each model, mode and input, with a line
// for each layout of ranks.
std::string RenderDdpTables(std::span<const Row> rows, const Context& context);

}  // namespace rankbench
