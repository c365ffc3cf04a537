#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/commands/history/columns.h"
#include "rankbench/tools/compare/commands/history/events.h"
#include "rankbench/tools/compare/commands/history/notices.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// The runs at which benchmarks change, newest first, and what changed in the context there.
Document ReportHistory(const Histories& histories, const Notices& notices, Medium medium,
                       NameStyle style);

// A section per family with a time line for each benchmark. `title_prefix` tells series apart.
std::vector<Section> PlotHistory(const History& history, const std::vector<Occasion>& occasions,
                                 NameStyle style, std::string_view title_prefix);

// A section per family with each benchmark's change from one value of the key to the next.
std::vector<Section> PlotBreakdown(const Breakdown& breakdown, const ShortNames& names,
                                   std::string_view title_prefix);

// What --by prints.
Document ReportBreakdowns(const std::vector<Breakdown>& breakdowns, const Notices& notices,
                          Medium medium, NameStyle style);

std::string WriteJson(const Histories& histories, const Notices& notices);
std::string WriteJson(const std::vector<Breakdown>& breakdowns, const Notices& notices);

}  // namespace rankbench::compare
