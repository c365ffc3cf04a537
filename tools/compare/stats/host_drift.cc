// Analysis of covariance. With y a benchmark's value in a launch and x those of the reference rows,
// each less the mean of its side so that a change between the sides has no part in the slopes b:
//
//   y = b x + error,   var(error) = s^2,   b ~ Normal(0, kSlopeDeviation^2) beforehand
//
// The launches give b and its covariance P. With D the references' change between the sides:
//
//   drift  = b D, which the contender loses
//   weight = D P D / s^2, which widens the interval where the launches say little about b
//   fitted = number of references - trace(P) / kSlopeDeviation^2, the degrees of freedom spent
//
// Every benchmark is fitted. A slope too small to be significant still moves a row past the
// threshold when the host drifts far.

#include "rankbench/tools/compare/stats/host_drift.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "rankbench/common/base/statistics.h"
#include "rankbench/tools/compare/model/table.h"
#include "rankbench/tools/compare/stats/launch_effect.h"

namespace rankbench::compare {
namespace {

// In standard deviations of a reference row, between launches or between the slices of one,
// whichever is larger. On a shared H100 host a memory copy's slices varied by 8% and its launches
// by 4%, and two unchanged sides lay 18% apart. On a dedicated host all three are small.
constexpr double kMostDriftDeviations = 3;

// Slopes on H100 hosts are from 0, for what the GPU bounds, to 1.1, for pageable copies.
constexpr double kSlopeDeviation = 0.5;

// With fewer degrees of freedom than three launches a side leave, a slope is a guess.
constexpr double kLeastFreedom = 4;

// s^2 starts as the whole variance of y, and is estimated again from each pass's residuals.
constexpr int kPasses = 3;
constexpr double kVarianceFloor = 1e-12;  // Keeps P finite for values that fit exactly.

double Dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Absent if a side has lost its only value as an outlier.
double Change(const Samples& samples) {
  const std::vector<double> before = Present(samples.baseline);
  const std::vector<double> after = Present(samples.contender);
  return before.empty() || after.empty() ? kAbsent : Mean(after) - Mean(before);
}

// The launches that have the benchmark and every reference, as distances from their side's means.
struct Observations {
  Observations(std::span<const Samples* const> references, Samples& samples)
      : freedom(-samples.fitted) {
    for (std::size_t g = 0; g < samples.groups().size(); ++g) {
      const std::size_t first = rows.size();
      for (std::size_t launch = 0; double& value : *samples.groups()[g]) {
        std::vector<double> row;
        for (const Samples* x : references) row.push_back((*x->groups()[g])[launch]);
        row.push_back(value);
        ++launch;
        if (std::isnan(std::reduce(row.begin(), row.end()))) continue;
        rows.push_back(std::move(row));
        values.push_back(&value);
      }
      Centre(std::span(rows).subspan(first));
    }
  }

  void Centre(std::span<std::vector<double>> side) {
    if (side.empty()) return;
    const auto count = static_cast<double>(side.size());
    freedom += count - 1;
    for (std::size_t column = 0; column < side.front().size(); ++column) {
      double sum = 0;
      for (const std::vector<double>& row : side) sum += row[column];
      for (std::vector<double>& row : side) row[column] -= sum / count;
    }
  }

  Matrix rows;                  // Each is x, and then y.
  std::vector<double*> values;  // Where each y came from.
  double freedom;
};

// The posterior of the slopes, by recursive least squares.
struct Regression {
  Regression(const Matrix& rows, std::size_t count, double error_variance)
      : variance(std::max(error_variance, kVarianceFloor)),
        slopes(count),
        covariance(count, std::vector<double>(count)) {
    for (std::size_t i = 0; i < count; ++i) covariance[i][i] = kSlopeDeviation * kSlopeDeviation;
    for (const std::vector<double>& row : rows) {
      const std::vector<double> gain = Times(row);
      const double scale = variance + Dot(gain, row);
      const double miss = Residual(row);
      for (std::size_t i = 0; i < count; ++i) {
        slopes[i] += gain[i] * miss / scale;
        for (std::size_t j = 0; j < count; ++j) covariance[i][j] -= gain[i] * gain[j] / scale;
      }
    }
  }

  std::vector<double> Times(std::span<const double> x) const {
    std::vector<double> product;
    product.reserve(covariance.size());
    for (const std::vector<double>& line : covariance) product.push_back(Dot(line, x));
    return product;
  }

  double Residual(std::span<const double> row) const { return row.back() - Dot(slopes, row); }

  double Fitted() const {
    double fitted = 0;
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      fitted += 1 - covariance[i][i] / (kSlopeDeviation * kSlopeDeviation);
    }
    return fitted;
  }

  double variance;
  std::vector<double> slopes;
  Matrix covariance;
};

Regression Fit(const Observations& seen, std::size_t references) {
  Regression fit({}, references, 0);
  for (int pass = 0; pass < kPasses; ++pass) {
    double squares = 0;
    for (const std::vector<double>& row : seen.rows) squares += std::pow(fit.Residual(row), 2);
    fit = Regression(seen.rows, references, squares / std::max(1.0, seen.freedom - fit.Fitted()));
  }
  return fit;
}

}  // namespace

bool ExceedsDrift(const Samples& reference) {
  // The contender's own jitter may be the very fault, so it has no say in what is usual.
  Samples copy = reference;
  copy.contender.clear();
  const Observations seen({}, copy);
  double squares = 0;
  for (const std::vector<double>& row : seen.rows) squares += row.back() * row.back();
  const double deviation = std::fmax(seen.freedom > 0 ? std::sqrt(squares / seen.freedom) : 0,
                                     reference.baseline_spread);
  return std::abs(Change(reference)) > kMostDriftDeviations * deviation;
}

std::vector<std::optional<HostFit>> RemoveHostDrift(std::span<Samples> suite) {
  std::vector<std::optional<HostFit>> fits(suite.size());
  std::vector<const Samples*> references;
  std::vector<double> changes;
  for (const Samples& samples : suite) {
    if (!samples.is_reference || std::isnan(Change(samples))) continue;
    if (ExceedsDrift(samples)) return fits;
    references.push_back(&samples);
    changes.push_back(Change(samples));
  }
  for (std::size_t i = 0; i < suite.size() && !references.empty(); ++i) {
    if (suite[i].is_reference) continue;
    const Observations seen(references, suite[i]);
    if (seen.freedom < kLeastFreedom) continue;
    const Regression fit = Fit(seen, references.size());
    if (fit.Fitted() > seen.freedom - 1) continue;
    for (std::size_t k = 0; k < seen.rows.size(); ++k) {
      *seen.values[k] -= Dot(fit.slopes, seen.rows[k]);
    }
    for (double& value : suite[i].contender) value -= Dot(fit.slopes, changes);
    suite[i].fitted += fit.Fitted();
    fits[i] = HostFit{.weight = Dot(fit.Times(changes), changes) / fit.variance};
    for (std::size_t r = 0; r < references.size(); ++r) {
      fits[i]->slopes.push_back(
          {static_cast<std::size_t>(references[r] - suite.data()), fit.slopes[r]});
    }
  }
  return fits;
}

}  // namespace rankbench::compare
