#pragma once

#include <optional>
#include <span>

#include "rankbench/tools/compare/stats/outliers.h"

namespace rankbench::compare {

// A change that needs no test once every launch shows it. At 5% that rule alone raised a false
// alarm in 4% of the comparisons of unchanged H100 launches.
inline constexpr double kPlainChange = 0.2;

// The verdict that needs no test, because every launch of one side is kPlainChange slower than
// every launch of the other. Five a side fall apart by chance once in C(10, 5) = 252 times, and by
// so wide a gap far more rarely. It goes by the times as measured, whatever the host did.
std::optional<Verdict> PlainVerdict(Samples samples, std::span<const Outlier> outliers);

}  // namespace rankbench::compare
