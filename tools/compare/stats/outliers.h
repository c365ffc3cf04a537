#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "rankbench/tools/compare/stats/samples.h"

namespace rankbench::compare {

// One stalled launch widens a variance so much that no change is significant any more. These
// functions replace such values by kAbsent, at most one in five of a side in all.
//
// That could hide a fault which strikes a launch now and then. So one more slow launch than they
// may take makes a benchmark look worse (plain_change.h).

struct Outlier {
  std::size_t launch = 0;  // Numbered as in Samples.
  double distance = 0;     // From the median of its side.
};

// How many of the contender's launches may be set aside.
constexpr std::size_t MostOutliers(std::size_t launches) { return launches / 5; }

// Sets aside the launches that are far off in the median benchmark, and returns for each benchmark
// what it lost. All benchmarks have the same launches.
std::vector<std::vector<Outlier>> SetAsideOddLaunches(std::span<Samples> suite);

// Sets aside the values that are far from the other launches of this one benchmark, and adds them
// to `gone`, which holds those that it has lost already.
void SetAsideOutliers(Samples& samples, std::vector<Outlier>& gone);

}  // namespace rankbench::compare
