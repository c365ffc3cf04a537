#pragma once

#include <optional>
#include <span>

namespace rankbench {

// All of these throw std::invalid_argument when given no values.

double Mean(std::span<const double> values);

// With n - 1 in the denominator, and 0 for one value.
double StandardDeviation(std::span<const double> values);

// Interpolates linearly, as NumPy's default does. `percent` is from 0 to 100.
double Percentile(std::span<const double> values, double percent);

double Median(std::span<const double> values);

// The first of those that occur most often.
double MostFrequent(std::span<const double> values);

struct MedianBounds {
  double low = 0;
  double high = 0;
};

// The 95% interval of the median by the sign test, which assumes no distribution and which a few
// wild values do not widen. It does not throw, and is empty for fewer than six values.
std::optional<MedianBounds> BoundsOfMedian(std::span<const double> values);

}  // namespace rankbench
