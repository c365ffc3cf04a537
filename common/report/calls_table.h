#pragma once

#include <span>
#include <string>
#include <vector>

#include "rankbench/common/result/result.h"

namespace rankbench {

// The rows without their counters of common/result/call_counter.h, for a sweep table.
std::vector<NamedRow> WithoutCalls(std::span<const NamedRow> rows);

// TableLayout::kCalls: for each row, a table of its kinds of call by their share of the time.
std::string RenderCallsTables(std::span<const NamedRow> rows, const FamilyInfo& family);

}  // namespace rankbench
