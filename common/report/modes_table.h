#pragma once

#include <span>
#include <string>

#include "rankbench/common/result/row.h"

namespace rankbench {

// For memory_pinning and data_loading: a table per setting, with its modes side by side, and below
// it what pinning gained and where the time went.
std::string RenderPinningTables(std::span<const Row> rows, const Context& context);

}  // namespace rankbench
