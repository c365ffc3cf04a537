#include "rankbench/tools/compare/gate/forecast.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// The chance that a normal value with this mean and deviation exceeds `bound`.
double ChanceOver(double bound, double mean, double deviation) {
  return std::erfc((bound - mean) / deviation / std::numbers::sqrt2) / 2;
}

}  // namespace

std::string Forecast::Describe() const {
  return Format(
      "against a recording like it, expect about {:.0f}% of the benchmarks to be inconclusive, and "
      "one that is slower by twice the threshold to be found {:.0f}% of the time",
      inconclusive * 100, found * 100);
}

// The launches are compared with themselves, which gives each benchmark the error e, the interval's
// half width h and the detectable change D of a real comparison. One side cannot show the drift
// between two, so the change d is taken to scatter as widely as the test ever allows for: normally,
// with the deviation kMostDriftScale e. D allows for the same. With T the threshold, the means over
// the benchmarks are
//
//   inconclusive = P(|d| > T - h), for d around 0
//   found        = P(d > D), for d around 2 T
Forecast ForecastComparison(const std::vector<Launch>& launches, GateOptions options) {
  options.design = Design{.separation = 1, .least_scale = kMostDriftScale};
  options.force = true;
  Warnings unsaid;
  const Comparison comparison =
      Compare({.baseline = launches, .contender = launches}, std::move(options), unsaid);
  std::vector<double> inconclusive;
  std::vector<double> found;
  for (const Outcome& outcome : comparison.outcomes) {
    if (!outcome.noise_known || outcome.is_reference) continue;
    const double deviation = kMostDriftScale * outcome.error;
    const double room = std::log1p(outcome.threshold) - std::log1p(outcome.high);
    inconclusive.push_back(std::min(1.0, 2 * ChanceOver(room, 0, deviation)));
    found.push_back(ChanceOver(outcome.detectable, std::log1p(2 * outcome.threshold), deviation));
  }
  if (found.empty()) return {.inconclusive = 1};
  return {Mean(inconclusive), Mean(found)};
}

}  // namespace rankbench::compare
