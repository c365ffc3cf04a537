#pragma once

#include <span>
#include <string>

#include "rankbench/common/result/row.h"

namespace rankbench {

// The tables of a launch, family by family in the order of first appearance. rankbench prints
// them as it runs, and `rankbench-compare show` prints them again from the file.
std::string RenderTables(std::span<const Row> rows, const Context& context);

// A row's note as a table shows it: "skipped: ...", "FAILED: ..." or its label.
std::string RenderNote(const Row& row);

// The counter `name` as a table cell, which is empty where the row lacks it.
std::string RenderCounter(const Row& row, std::string_view name);

// The counter `name`, which is in milliseconds, as a table cell with a fitting unit.
std::string RenderMilliseconds(const Row& row, std::string_view name);

}  // namespace rankbench
