#pragma once

#include <optional>
#include <span>
#include <string>

#include "rankbench/common/result/result.h"

namespace rankbench {

// TableLayout::kModes: a table for each setting, with its modes side by side, and below it what
// pinning gained and where. Empty if the rows' names lack a data set and a mode.
std::optional<std::string> RenderModesTables(std::span<const Row> rows, const Context& context);

// A line for each setting that says whether pinning helps. Empty without a GPU.
std::string SummarizeModes(std::span<const Row> rows, const Context& context);

}  // namespace rankbench
