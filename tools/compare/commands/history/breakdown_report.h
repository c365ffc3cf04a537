#pragma once

#include <vector>

#include "rankbench/tools/compare/commands/history/columns.h"
#include "rankbench/tools/compare/commands/history/notices.h"
#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

Document ReportBreakdowns(const std::vector<Breakdown>& breakdowns, const Notices& notices,
                          Medium medium, NameStyle style);

}  // namespace rankbench::compare
