#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/history/series.h"

namespace rankbench::compare {

// Its size and dates.
std::string DescribeSeries(const Series& series);

// Its date and file.
std::string DescribeRun(const Launch& run);

// The changes of some tracks, as findings: slowdowns first, and the larger first.
List FoldChanges(const Series& series, const std::map<std::size_t, double>& changes,
                 std::string_view suffix = "");

}  // namespace rankbench::compare
