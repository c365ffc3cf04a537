// Fitting text and tables to a terminal of 100 columns, without losing anything.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "rankbench/common/report/document.h"

namespace rankbench {

// `text` with its long lines broken at spaces. The rest of a line follows `indent` spaces.
std::string WrapLines(std::string_view text, std::size_t indent = 4);

// Whether each row's cells fit on one line.
bool FitsTerminal(const Table& table);

// It takes as many of these steps as it needs. Titles get two lines, in a table with `keys`. The
// first cell gets a line above its row: where it is too long, or with `keys` as a heading over the
// rows that share it. The columns that are left over become further tables.
std::string WriteForTerminal(const Table& table);

}  // namespace rankbench
