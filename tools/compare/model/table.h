#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/model/launch.h"

namespace rankbench::compare {

// One benchmark across launches. It points into them.
struct Track {
  Name name;
  std::vector<const Row*> results;  // One per launch, null where the launch lacks it.
  std::optional<CounterInfo> headline;
  std::optional<CounterInfo> judged;  // In place of the time, if its family says so.
  double least_threshold = 0;
  bool is_described = false;
};

// The counter that the gate judges in place of the benchmark's time, or null.
const CounterInfo* JudgedCounter(const Track& track);

// Matches the launches' benchmarks by name, in the order of first appearance. Names that differ
// only in how long they ran ("/iterations:N", "/repeats:N", "/min_time:X") are one benchmark.
std::vector<Track> Align(const Launches& launches);

// The time or a counter of a measured result; otherwise kAbsent.
double Measured(const Row* result, std::string_view counter = kRealTime);

// Measured for each result that has it.
std::vector<double> ValuesOf(std::span<const Row* const> results, std::string_view counter);

// The geometric mean of those, or the mean where one is not positive. kAbsent for none.
double TypicalValue(std::span<const Row* const> results, std::string_view counter);

// Whether some launch says that the benchmark times nothing.
bool HasNoWork(std::span<const Row* const> results);

// The logarithm of Measured for each result, kAbsent where it has none.
std::vector<double> Logarithms(std::span<const Row* const> results,
                               std::string_view counter = kRealTime);

// Those of `values` that belong to some of the launches.
template <typename Values>
auto AtIndices(const Values& values, std::span<const std::size_t> indices) {
  std::vector<typename Values::value_type> picked;
  picked.reserve(indices.size());
  for (const std::size_t index : indices) picked.push_back(values[index]);
  return picked;
}

// `values` without the absent ones.
std::vector<double> Present(std::span<const double> values);

// The median of those, or kAbsent if there is none.
double MedianOfPresent(std::span<const double> values);

}  // namespace rankbench::compare
