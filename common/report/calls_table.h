#pragma once

#include <span>
#include <string>
#include <vector>

#include "rankbench/common/result/result.h"

namespace rankbench {

// The rows without their counters of common/result/call_counter.h, for a sweep table.
std::vector<Row> WithoutCalls(std::span<const Row> rows);

// TableLayout::kCalls: for each row, a table of its kinds of call by their share of the time.
std::string RenderCallsTables(std::span<const Row> rows, const FamilyInfo& family);

}  // namespace rankbench
