#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/commands/history/series.h"
#include "rankbench/tools/compare/model/rate.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// Its size and dates.
std::string DescribeSeries(const Series& series);

// Its date and file.
std::string DescribeRun(const Launch& run);

// How a benchmark's time moved.
struct TrackChange {
  double change = 0;  // As a share: 0.2 is 20% slower.
  Speed before;
  Speed after;
};
using ChangesByTrack = std::map<std::size_t, TrackChange>;

// The changes of some tracks, as findings: slowdowns first, and the larger first.
List FoldChanges(const Series& series, const ShortNames& names, const ChangesByTrack& changes,
                 std::string_view suffix = "");

}  // namespace rankbench::compare
