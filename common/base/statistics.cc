#include "rankbench/common/base/statistics.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace rankbench {
namespace {

// The k-th least and the k-th greatest of n values enclose their median unless fewer than k fall on
// one side of it, which has the probability 2 P(Binomial(n, 1/2) < k). This is the largest k for
// which that is at most 5%, and 0 for n < 6.
std::size_t IntervalRank(std::size_t n) {
  const auto count = static_cast<double>(n);
  double below = 0;
  for (std::size_t k = 0;; ++k) {
    const auto i = static_cast<double>(k);
    below += std::exp(std::lgamma(count + 1) - std::lgamma(i + 1) - std::lgamma(count - i + 1) -
                      count * std::log(2));
    if (2 * below > 0.05) return k;
  }
}

}  // namespace

double Mean(std::span<const double> values) {
  if (values.empty()) throw std::invalid_argument("the mean of no values");
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double StandardDeviation(std::span<const double> values) {
  const double mean = Mean(values);
  if (values.size() == 1) return 0;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

double Percentile(std::span<const double> values, double percent) {
  if (values.empty()) throw std::invalid_argument("a percentile of no values");
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  const double position = percent / 100 * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  const std::size_t above = std::min(below + 1, sorted.size() - 1);
  return std::lerp(sorted[below], sorted[above], position - static_cast<double>(below));
}

double Median(std::span<const double> values) { return Percentile(values, 50); }

double MostFrequent(std::span<const double> values) {
  if (values.empty()) throw std::invalid_argument("the most frequent of no values");
  std::map<double, int> counts;
  for (const double value : values) ++counts[value];
  return *std::ranges::max_element(values, {}, [&](double value) { return counts[value]; });
}

std::optional<MedianBounds> BoundsOfMedian(std::span<const double> values) {
  const std::size_t rank = IntervalRank(values.size());
  if (rank == 0) return std::nullopt;
  std::vector<double> sorted(values.begin(), values.end());
  std::ranges::sort(sorted);
  return MedianBounds{sorted[rank - 1], sorted[sorted.size() - rank]};
}

}  // namespace rankbench
