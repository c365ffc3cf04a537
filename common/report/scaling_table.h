#pragma once

#include <optional>
#include <span>
#include <string>

#include "rankbench/common/result/result.h"

namespace rankbench {

// TableLayout::kScaling: what the steps ran on, then two tables for each model, mode and input,
// with a line for each layout of ranks. Empty if the rows' names do not have these parts.
std::optional<std::string> RenderScalingTables(std::span<const Row> rows, const FamilyInfo& family,
                                               const Context& context);

// A line for each model, mode and input: its fastest step on the most ranks. Empty without any.
std::string SummarizeScaling(std::span<const Row> rows, const FamilyInfo& family,
                             const Context& context);

}  // namespace rankbench
