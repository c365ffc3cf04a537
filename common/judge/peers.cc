// A forward search. The fastest peers start as the healthy group. With m its median and s its
// deviation, 1.4826 median |x - m|, every peer up to
//
//   limit = m + max(least, kDeviationsOff s)
//
// joins it, and so does one within half of `least` of its slowest member, until none is left to
// join. Peers that merely scatter all join, however widely, and those beyond a gap never do,
// however many. Where half are taken to be healthy, all start in the group, whose median is then a
// healthy one. What this can hide is a slowdown of so many peers that too few healthy ones remain.

#include "rankbench/common/judge/peers.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

namespace rankbench {
namespace {

constexpr double kMadToDeviation = 1.4826;  // For normal values: 1 / the quantile of 75%.
constexpr double kDeviationsOff = 3;        // Normal noise goes further once in 740 times.

// Of ascending values, around the one at `middle`.
PeerStandard Around(std::span<const double> group, std::size_t middle, double least) {
  std::vector<double> distances;
  distances.reserve(group.size());
  for (const double value : group) distances.push_back(std::abs(value - group[middle]));
  std::ranges::nth_element(distances, distances.begin() + static_cast<std::ptrdiff_t>(middle));
  const double deviation = kMadToDeviation * distances[middle];
  return {group[middle], deviation, group[middle] + std::max(least, kDeviationsOff * deviation)};
}

}  // namespace

PeerStandard StandardOf(std::span<const double> logarithms, double least, Healthy healthy) {
  std::vector<double> sorted(logarithms.begin(), logarithms.end());
  std::erase_if(sorted, [](double value) { return std::isnan(value); });
  if (sorted.empty()) return {};
  std::ranges::sort(sorted);
  const std::size_t count = sorted.size();
  std::size_t size = healthy == Healthy::kHalf ? count : (count + 3) / 4;
  if (count > 2) size = std::max<std::size_t>(size, 2);
  while (size < count) {
    // The upper of two middle values, so that one lucky peer keeps nobody out.
    const double limit = std::max(Around(std::span(sorted).first(size), size / 2, least).limit,
                                  sorted[size - 1] + least / 2);
    const auto within =
        static_cast<std::size_t>(std::ranges::upper_bound(sorted, limit) - sorted.begin());
    if (within <= size) break;
    size = within;
  }
  return Around(std::span(sorted).first(size), (size - 1) / 2, least);
}

}  // namespace rankbench
