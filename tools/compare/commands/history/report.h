#pragma once

#include <vector>

#include "rankbench/tools/compare/commands/history/notices.h"
#include "rankbench/tools/compare/commands/history/series.h"
#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// The runs at which benchmarks change, newest first, and what changed in the context there.
Document ReportHistory(const std::vector<Timeline>& timelines, const Notices& notices,
                       Medium medium, NameStyle style);

}  // namespace rankbench::compare
