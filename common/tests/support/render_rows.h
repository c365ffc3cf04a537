#pragma once

#include <vector>

#include "rankbench/common/report/tables.h"

namespace rankbench {

// The tables of a file that does not describe its families.
inline std::string RenderRows(const std::vector<Row>& rows, const Context& context) {
  return RenderTables(std::vector<Row>(rows.begin(), rows.end()), context);
}

}  // namespace rankbench
