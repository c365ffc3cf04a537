#pragma once

#include <span>
#include <string>

#include "rankbench/common/result/row.h"

namespace rankbench {

// The table of a family that has none of its own: a line per row, with its time and counters.
std::string RenderSweepTable(std::span<const Row> rows);

}  // namespace rankbench
