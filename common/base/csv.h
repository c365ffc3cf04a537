#pragma once

#include <string>
#include <string_view>

namespace rankbench {

enum class Quotes { kIfNeeded, kAlways };

// `text` as a cell of a CSV file. It stays on one line, and a spreadsheet does not compute it.
std::string CsvCell(std::string_view text, Quotes quotes = Quotes::kIfNeeded);

}  // namespace rankbench
