#pragma once

#include <string>
#include <vector>

#include "rankbench/tools/compare/gate/comparison.h"

namespace rankbench::compare {

// What to expect when a recording is compared with another like it that is made afterwards.
struct Forecast {
  double inconclusive = 0;  // The share of benchmarks, if nothing changes.
  double found = 0;         // The chance to find one benchmark slowed by twice its threshold.

  // At most a quarter inconclusive, and 85% found.
  bool Resolves() const { return inconclusive <= 0.25 && found >= 0.85; }

  std::string Describe() const;
};

// Needs two launches or more. Throws InputError as Compare does.
Forecast ForecastComparison(const std::vector<Launch>& launches, GateOptions options);

}  // namespace rankbench::compare
