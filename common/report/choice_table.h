#pragma once

#include <span>
#include <string>

#include "rankbench/common/result/result.h"

namespace rankbench {

// A table for each of --bucket_mb, --workers and --batch_size that had several values. It has a
// column of throughputs for each value, and a line for each setting of everything else, which ends
// in the value to choose. Empty if no two rows differ in just one of these.
std::string RenderChoiceTables(std::span<const Row> rows, const Context& context);

}  // namespace rankbench
