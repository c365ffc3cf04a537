#pragma once

#include <string>

#include "rankbench/common/report/document.h"

namespace rankbench {

// Whether each row's cells fit on one line of a terminal of 100 columns.
bool FitsTerminal(const Table& table);

// A table within those 100 columns. A first cell that is too long gets a line of its own above its
// row, and a note below it. Too many columns become several tables, which repeat the first.
std::string WriteForTerminal(const Table& table);

}  // namespace rankbench
