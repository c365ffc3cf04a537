#pragma once

#include <vector>

#include "rankbench/common/report/document.h"
#include "rankbench/tools/compare/model/launch.h"
#include "rankbench/tools/compare/plot/chapters.h"

namespace rankbench::compare {

// The figures for a chapter of one launch. Each headline counter of its families is drawn over the
// sizes, or else over another numeric parameter, or else as bars. Counters of pairs make a matrix.
std::vector<Block> PlotChapter(const Launch& launch, const Chapter& chapter);

// A figure for each sensor and each family of a burn-in.
std::vector<Block> PlotTimeline(const rankbench::Timeline& timeline);

}  // namespace rankbench::compare
