#pragma once

#include <span>
#include <string>

#include "rankbench/common/result/result.h"

namespace rankbench {

// "86% of 63.0", "unknown", or empty where the counter has no limit.
std::string RenderShareOfLimit(const Row& row, const CounterInfo& counter, const Context& context);

// The name without its family, bytes and ranks.
std::string RenderVariant(const Name& name);

// TableLayout::kSweep: a line for each row, with its time and counters.
std::string RenderSweepTable(std::span<const Row> rows, const FamilyInfo& family,
                             const Context& context);

}  // namespace rankbench
