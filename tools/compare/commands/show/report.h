#pragma once

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// What `show` prints: the run's header, tables, summary and findings, and on a page its plots and
// context. With `all_rows` no rows are folded.
Document ReportLaunch(const Launch& launch, Medium medium, bool all_rows = false);

}  // namespace rankbench::compare
