#pragma once

#include <vector>

#include "rankbench/common/report/tables.h"

namespace rankbench {

// The tables as the console shows them.
inline std::string RenderRows(const std::vector<Row>& rows, const Context& context,
                              const Families& families = {}) {
  return WriteText(FamilySections(rows, context, families));
}

}  // namespace rankbench
