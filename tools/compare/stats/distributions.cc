#include "rankbench/tools/compare/stats/distributions.h"

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/trigamma.hpp>

#include <algorithm>
#include <cstddef>
#include <numeric>

namespace rankbench::compare {
namespace {

using MathPolicy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using Student = boost::math::students_t_distribution<double, MathPolicy>;

}  // namespace

double StudentTail(double t, double freedom) { return cdf(complement(Student(freedom), t)); }

double StudentCritical(double tail, double freedom) {
  return quantile(complement(Student(freedom), tail));
}

double QuantileOfVariance(double chance, double freedom) {
  return quantile(boost::math::chi_squared_distribution<double, MathPolicy>(freedom), chance) /
         freedom;
}

double VarianceOfLogVariance(double freedom) {
  return boost::math::trigamma(freedom / 2, MathPolicy());
}

std::vector<double> AdjustByHolm(std::span<const double> p_values) {
  std::vector<std::size_t> order(p_values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return p_values[i]; });
  std::vector<double> adjusted(order.size());
  double highest = 0;
  auto remaining = static_cast<double>(order.size());
  for (const std::size_t i : order) {
    highest = std::clamp(p_values[i] * remaining--, highest, 1.0);
    adjusted[i] = highest;
  }
  return adjusted;
}

}  // namespace rankbench::compare
