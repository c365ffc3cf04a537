#pragma once

#include <optional>
#include <span>
#include <string>

#include "rankbench/common/result/result.h"

namespace rankbench {

// TableLayout::kScaling: what the steps ran on, then a table for each model, mode and input, with a
// line for each layout of ranks. Empty if the rows' names do not have these parts.
std::optional<std::string> RenderScalingTables(std::span<const NamedRow> rows,
                                               const FamilyInfo& family, const Context& context);

}  // namespace rankbench
