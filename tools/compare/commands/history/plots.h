#pragma once

#include <string_view>
#include <vector>

#include "rankbench/tools/compare/commands/history/series.h"
#include "rankbench/tools/compare/document/document.h"
#include "rankbench/tools/compare/write/short_names.h"

namespace rankbench::compare {

// A section per family with a time line for each benchmark. `title_prefix` tells series apart.
std::vector<Section> PlotTimeline(const Timeline& timeline, NameStyle style,
                                  std::string_view title_prefix);

}  // namespace rankbench::compare
