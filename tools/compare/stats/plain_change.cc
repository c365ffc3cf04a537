#include "rankbench/tools/compare/stats/plain_change.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

#include "rankbench/common/base/statistics.h"

namespace rankbench::compare {
namespace {

// Some benchmarks flip between two speeds, 50% apart for a loader on an H100, and most launches of
// a side may land on the slower one by chance. So the more launches a rule lets off, the more it
// asks of the others.
constexpr double kNearlyAllChange = 0.75;
constexpr double kMostLaunchesChange = 0.5;

using Sorted = std::vector<double>;

// The baseline, the contender and the noise, each without its outliers.
std::array<Sorted, 3> SortedGroups(const Samples& samples, std::span<const Outlier> outliers) {
  std::array<Sorted, 3> sorted;
  std::size_t launch = 0;
  for (std::size_t g = 0; g < sorted.size(); ++g) {
    for (const double value : *samples.groups()[g]) {
      if (!std::isnan(value) && std::ranges::count(outliers, launch, &Outlier::launch) == 0) {
        sorted[g].push_back(value);
      }
      ++launch;
    }
    std::ranges::sort(sorted[g]);
  }
  return sorted;
}

double Width(const Sorted& values) { return values.empty() ? 0 : values.back() - values.front(); }

// The value that more than half of them reach.
double ReachedByMost(const Sorted& values) { return values[(values.size() - 1) / 2]; }

// The value that all reach, but for as many as may be set aside.
double ReachedByNearlyAll(const Sorted& values) { return values[MostOutliers(values.size())]; }

// A rule for a part of the launches asks at least twice the threshold of them.
double Gap(double change, const Samples& samples) {
  return std::max(std::log1p(change), 2 * samples.LogThreshold());
}

}  // namespace

std::optional<Verdict> PlainVerdict(const Samples& samples, std::span<const Outlier> outliers) {
  const std::array<Sorted, 3> all = SortedGroups(samples, {});
  if (all[1].size() < kDefaultLaunches || (!samples.paired && all[0].size() < kDefaultLaunches)) {
    return std::nullopt;
  }
  const std::array<Sorted, 3> kept = SortedGroups(samples, outliers);
  const double plain = std::max(std::log1p(kPlainChange) - kRounding, samples.LogThreshold());
  const auto is_slower = [&](std::size_t side, const Sorted& other) {
    const auto beyond = [&](double value, double change) {
      return value - other.back() >= std::max(Gap(change, samples), Width(other));
    };
    const double least = kept[side].front() - other.back();
    return least >= plain || beyond(ReachedByNearlyAll(all[side]), kNearlyAllChange) ||
           (least > samples.LogThreshold() &&
            beyond(ReachedByMost(all[side]), kMostLaunchesChange));
  };
  if (is_slower(1, kept[0])) return Verdict::kRegressed;
  if (is_slower(0, kept[1])) return Verdict::kImproved;
  return std::nullopt;
}

// On unchanged launches of the quick preset, five a side, smaller multiples of the range took
// one comparison in ten for slower.
bool HasSlowLaunches(const Samples& samples, std::span<const Outlier> outliers) {
  const std::array<Sorted, 3> kept = SortedGroups(samples, outliers);
  const Sorted contender = SortedGroups(samples, {})[1];
  const double centre = Median(kept[0]);
  const double range = std::max(Width(kept[0]), Width(kept[2]));
  const double slowest_to_stay = contender[contender.size() - 1 - MostOutliers(contender.size())];
  // A baseline with wild launches of its own has a range that would explain anything.
  return contender.front() - centre > Gap(kMostLaunchesChange, samples) ||
         ReachedByMost(contender) - centre > std::max(Gap(kDoubtfulChange, samples), 1.5 * range) ||
         slowest_to_stay - centre > std::max(Gap(kPlainChange, samples), 2 * range);
}

}  // namespace rankbench::compare
