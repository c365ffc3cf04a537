#include "rankbench/tools/compare/stats/host_drift.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "rankbench/tools/compare/stats/distributions.h"

namespace rankbench::compare {
namespace {

// Both are in standard deviations of a reference row between launches. Whole sides of an unchanged
// host lie up to two apart, so no more is ever taken out. Beyond three the host has changed, and
// nothing is.
constexpr double kUsualDriftDeviations = 2;
constexpr double kMostDriftDeviations = 3;

// The chance of fitting a benchmark that follows no reference, which costs it a degree of freedom.
constexpr double kChanceOfNeedlessFit = 0.05;

// With fewer degrees of freedom than three launches a side leave, a slope is a guess.
constexpr double kLeastFitFreedom = 3;

// Analysis of covariance: y = level of the side + slope x + error, over the launches that have both
// the benchmark y and the reference x. The sums are of distances from each group's means, so a
// change between the sides has no part in the slope.
struct Covariance {
  Covariance(const Samples& reference, const Samples& samples) : freedom(-samples.fitted) {
    for (std::size_t g = 0; g < x_means.size(); ++g) {
      const std::vector<double>& x = *reference.groups()[g];
      const std::vector<double>& y = *samples.groups()[g];
      double count = 0;
      double y_mean = 0;
      for (std::size_t launch = 0; launch < x.size(); ++launch) {
        if (std::isnan(x[launch] + y[launch])) continue;
        // Welford's update.
        const double dx = x[launch] - x_means[g];
        const double dy = y[launch] - y_mean;
        x_means[g] += dx / ++count;
        y_mean += dy / count;
        xx += dx * (x[launch] - x_means[g]);
        xy += dx * (y[launch] - y_mean);
        yy += dy * (y[launch] - y_mean);
      }
      if (count == 0) x_means[g] = kAbsent;
      freedom += std::max(0.0, count - 1);
    }
  }

  double Change() const { return x_means[1] - x_means[0]; }
  double Deviation() const { return freedom > 0 ? std::sqrt(xx / freedom) : 0; }
  double Correlation() const { return xx * yy > 0 ? xy / std::sqrt(xx * yy) : 0; }

  // Of so high a correlation r, by t = r sqrt(f / (1 - r^2)) with f = freedom - 1.
  double Chance() const {
    const double r = std::min(Correlation(), 1 - 1e-9);
    if (freedom - 1 < kLeastFitFreedom || r <= 0 || std::isnan(Change())) return 1;
    return StudentTail(r * std::sqrt((freedom - 1) / (1 - r * r)), freedom - 1);
  }

  std::array<double, 3> x_means{};
  double xx = 0;
  double xy = 0;
  double yy = 0;
  double freedom;
};

// y becomes y - slope (x - mean x of its group), and the contender also loses slope times the
// reference's change, as far as that is drift. The slope's variance is that of a launch over xx.
HostFit Subtract(std::size_t index, const Samples& reference, Samples& samples) {
  const Covariance sums(reference, samples);
  const double usual = ExceedsDrift(reference) ? 0 : kUsualDriftDeviations * sums.Deviation();
  const double drift = std::clamp(sums.Change(), -usual, usual);
  const double slope = sums.xy / sums.xx;
  for (std::size_t g = 0; g < sums.x_means.size(); ++g) {
    std::vector<double>& y = *samples.groups()[g];
    for (std::size_t launch = 0; launch < y.size(); ++launch) {
      const double distance = (*reference.groups()[g])[launch] - sums.x_means[g];
      if (!std::isnan(distance)) y[launch] -= slope * distance;
    }
  }
  for (double& value : samples.contender) value -= slope * drift;
  ++samples.fitted;
  return {index, slope, slope * drift, drift * drift / sums.xx};
}

}  // namespace

bool ExceedsDrift(const Samples& reference) {
  const Covariance sums(reference, reference);
  return std::abs(sums.Change()) > kMostDriftDeviations * sums.Deviation();
}

std::vector<std::optional<HostFit>> RemoveHostDrift(std::span<Samples> suite) {
  std::vector<std::size_t> references;
  for (std::size_t i = 0; i < suite.size(); ++i) {
    if (suite[i].is_reference) references.push_back(i);
  }
  std::vector<std::optional<HostFit>> fits(suite.size());
  for (std::size_t i = 0; i < suite.size() && !references.empty(); ++i) {
    if (suite[i].is_reference) continue;
    const auto chance = [&](std::size_t r) { return Covariance(suite[r], suite[i]).Chance(); };
    const std::size_t best = std::ranges::min(references, {}, chance);
    if (chance(best) * static_cast<double>(references.size()) < kChanceOfNeedlessFit) {
      fits[i] = Subtract(best, suite[best], suite[i]);
    }
  }
  return fits;
}

}  // namespace rankbench::compare
