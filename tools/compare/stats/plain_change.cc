#include "rankbench/tools/compare/stats/plain_change.h"

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "rankbench/tools/compare/model/table.h"

namespace rankbench::compare {

std::optional<Verdict> PlainVerdict(Samples samples, std::span<const Outlier> outliers) {
  const std::size_t n = samples.baseline.size();
  if (std::min(Present(samples.baseline).size(), Present(samples.contender).size()) <
      kDefaultLaunches) {
    return std::nullopt;
  }
  for (const Outlier& outlier : outliers) {
    if (outlier.launch >= n + samples.contender.size()) continue;
    (outlier.launch < n ? samples.baseline[outlier.launch]
                        : samples.contender[outlier.launch - n]) = kAbsent;
  }
  const auto before = std::ranges::minmax(Present(samples.baseline));
  const auto after = std::ranges::minmax(Present(samples.contender));
  const double gap = std::max(std::log1p(kPlainChange) - kRounding, samples.LogThreshold());
  if (after.min - before.max >= gap) return Verdict::kRegressed;
  if (before.min - after.max >= gap) return Verdict::kImproved;
  return std::nullopt;
}

}  // namespace rankbench::compare
