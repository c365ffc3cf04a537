#include "rankbench/tools/compare/stats/outliers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/tools/compare/model/table.h"

namespace rankbench::compare {
namespace {

// How far off an outlier is: both so many robust deviations, and so large a logarithm.
struct Reach {
  double deviations;
  double least;
};

// A stall: the logarithm of 1.2. Some benchmarks flip between two speeds that are closer than this,
// and on an H100 setting the rarer speed aside tripled the false alarms.
constexpr double kStall = 0.182;

// The median benchmark of a suite hardly flips, so a launch is odd sooner than one value is. One
// that is under 10% slower is worth more as evidence of how benchmarks follow their host.
constexpr Reach kOddLaunch = {.deviations = 4, .least = 0.095};
constexpr Reach kOddValue = {.deviations = 8, .least = kStall};

// A slow launch that is not the contender's is no sign of a regression, so one of three may go.
std::size_t MostOutliersOf(const Samples& samples, const std::vector<double>* group,
                           std::size_t launches) {
  const bool spares_one = group != &samples.contender && launches >= 3;
  return std::max<std::size_t>(MostOutliers(launches), spares_one ? 1 : 0);
}

bool MayHaveOutliers(const Samples& samples) {
  return std::ranges::any_of(samples.groups(), [&](const auto* group) {
    return MostOutliersOf(samples, group, group->size()) > 0;
  });
}

double RangeOf(const Samples& samples) {
  double least = kAbsent;
  double most = kAbsent;
  for (const auto* group : samples.groups()) {
    for (const double value : *group) {
      least = std::fmin(least, value);
      most = std::fmax(most, value);
    }
  }
  return most - least;
}

// The reach rests on Shamos's estimate of a standard deviation, 1.048 median |x_i - x_j| over the
// pairs within each group. One wild value in five spoils only four pairs in ten, and it wastes far
// less of a small sample than the median absolute deviation. A long group gives evenly spaced
// pairs, not all.
//
// Where three or four launches give all the pairs, one wild value spoils half of them or more. Then
// 2.22 times their lower quartile serves (Rousseeuw and Croux's Qn). That is often far too small,
// so only a stall counts.
double ReachOf(const Samples& samples, Reach odd) {
  std::vector<double> distances;
  std::size_t spoiled = 0;
  for (const auto* group : samples.groups()) {
    const std::vector<double> values = Present(*group);
    if (!values.empty()) spoiled = std::max(spoiled, values.size() - 1);
    const std::size_t stride = 1 + values.size() / 16;
    for (std::size_t i = 0; i < values.size(); ++i) {
      for (std::size_t j = i + stride; j < values.size(); j += stride) {
        distances.push_back(std::abs(values[i] - values[j]));
      }
    }
  }
  if (distances.empty()) return odd.least;
  if (spoiled > 3 || 2 * spoiled < distances.size()) {
    return std::max(odd.least, odd.deviations * 1.048 * Median(distances));
  }
  std::ranges::sort(distances);
  return std::max(kStall, odd.deviations * 2.22 * distances[(distances.size() - 1) / 4]);
}

// A slow value is held against its own side. A fast one must be a stall's length below both sides:
// a contender launch that is as fast as the baseline is evidence against a regression, and has to
// stay.
std::vector<Outlier> FindOutliers(const Samples& samples, Reach odd) {
  if (!MayHaveOutliers(samples) || RangeOf(samples) <= odd.least) return {};
  const double reach = ReachOf(samples, odd);
  const double faster_side =
      std::min(MedianOfPresent(samples.baseline), MedianOfPresent(samples.contender));
  std::vector<Outlier> outliers;
  std::size_t launch = 0;
  for (const auto* group : samples.groups()) {
    const double centre = MedianOfPresent(*group);
    const double floor = (group == &samples.noise ? centre : faster_side) - std::max(reach, kStall);
    std::vector<Outlier> far;
    for (const double value : *group) {
      if (value > centre + reach || value < floor) far.push_back({launch, value - centre});
      ++launch;
    }
    std::ranges::sort(far, std::greater(), [](Outlier one) { return std::abs(one.distance); });
    outliers.insert(outliers.end(), far.begin(), far.end());
  }
  return outliers;
}

// The median benchmark: each launch's median distance from its side, plus the side's median change.
Samples MedianBenchmark(std::span<const Samples> suite) {
  std::array<std::vector<double>, 3> centres;
  std::vector<double> changes;
  for (const Samples& samples : suite) {
    for (std::size_t g = 0; g < centres.size(); ++g) {
      centres[g].push_back(MedianOfPresent(*samples.groups()[g]));
    }
    changes.push_back(centres[1].back() - centres[0].back());
  }
  Samples median = suite.front();
  std::vector<double> distances(suite.size());
  for (std::size_t g = 0; g < centres.size(); ++g) {
    std::vector<double>& group = *median.groups()[g];
    for (std::size_t launch = 0; launch < group.size(); ++launch) {
      for (std::size_t i = 0; i < suite.size(); ++i) {
        distances[i] = (*suite[i].groups()[g])[launch] - centres[g][i];
      }
      group[launch] = MedianOfPresent(distances);
    }
  }
  const double change = Median(changes);
  for (double& value : median.contender) value += change;
  return median;
}

// Takes `outliers` in order, until a group has lost as many as it may.
void SetAside(std::span<const Outlier> outliers, Samples& samples, std::vector<Outlier>& gone) {
  if (outliers.empty()) return;
  std::size_t first = 0;
  for (auto* group : samples.groups()) {
    const auto is_member = [&](const Outlier& outlier) {
      return outlier.launch >= first && outlier.launch < first + group->size();
    };
    auto lost = static_cast<std::size_t>(std::ranges::count_if(gone, is_member));
    const std::size_t most = MostOutliersOf(samples, group, Present(*group).size() + lost);
    for (const Outlier& outlier : outliers) {
      if (lost >= most || !is_member(outlier)) continue;
      if (std::isnan(std::exchange((*group)[outlier.launch - first], kAbsent))) continue;
      gone.push_back(outlier);
      ++lost;
    }
    first += group->size();
  }
}

}  // namespace

std::vector<std::vector<Outlier>> SetAsideOddLaunches(std::span<Samples> suite) {
  std::vector<std::vector<Outlier>> gone(suite.size());
  if (suite.empty() || !MayHaveOutliers(suite.front())) return gone;
  const std::vector<Outlier> odd = FindOutliers(MedianBenchmark(suite), kOddLaunch);
  for (std::size_t i = 0; i < suite.size(); ++i) SetAside(odd, suite[i], gone[i]);
  return gone;
}

void SetAsideOutliers(Samples& samples, std::vector<Outlier>& gone) {
  SetAside(FindOutliers(samples, kOddValue), samples, gone);
}

}  // namespace rankbench::compare
