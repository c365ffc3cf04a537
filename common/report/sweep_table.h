#pragma once

#include <span>
#include <string>

#include "rankbench/common/result/result.h"

namespace rankbench {

// TableLayout::kSweep: a line for each row, with its time and counters.
std::string RenderSweepTable(std::span<const NamedRow> rows, const FamilyInfo& family,
                             const Context& context);

}  // namespace rankbench
