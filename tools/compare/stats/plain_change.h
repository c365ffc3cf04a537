#pragma once

#include <optional>
#include <span>

#include "rankbench/tools/compare/stats/outliers.h"

namespace rankbench::compare {

// A fault that strikes only some launches, or each by a different amount, widens the variance that
// the t test holds it against. These rules count launches instead. They go by the times as
// measured, whatever the host did.

// A change that needs no test once every launch shows it. At 5% that rule alone raised a false
// alarm in 4% of the comparisons of unchanged H100 launches.
inline constexpr double kPlainChange = 0.2;

// The least slowdown of most launches that looks worse. It is what remains of 30% if the launches
// of both sides are off by up to 5%.
inline constexpr double kDoubtfulChange = 0.15;

// The verdict that needs no test, with five launches a side or more. Against the slowest launch of
// the other side, one of these holds:
//
//   every launch is kPlainChange slower
//   every launch is slower by the threshold, and most by 50%
//   four launches in five are 75% slower
//
// Five a side fall wholly apart by chance once in C(10, 5) = 252 times, and so widely far more
// rarely.
std::optional<Verdict> PlainVerdict(const Samples& samples, std::span<const Outlier> outliers);

// Whether the contender has launches that are far slower than the baseline's range explains: most
// of them by kDoubtfulChange, or by kPlainChange more of them than may be set aside.
bool HasSlowLaunches(const Samples& samples, std::span<const Outlier> outliers);

}  // namespace rankbench::compare
