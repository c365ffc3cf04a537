#include "rankbench/common/base/csv.h"

#include <cmath>

#include "rankbench/common/base/text.h"

namespace rankbench {

std::string CsvCell(std::string_view text, Quotes quotes) {
  std::string cell = Printable(text);
  // A spreadsheet computes a cell that starts like a formula, even in quotes. An apostrophe before
  // it keeps it text.
  if (Trim(cell).find_first_of("=+-@") == 0 &&
      !std::isfinite(ParseNumber<double>(cell).value_or(std::nan("")))) {
    cell.insert(cell.begin(), '\'');
  }
  if (quotes == Quotes::kIfNeeded && cell.find_first_of(",;\" ") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char c : cell) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace rankbench
