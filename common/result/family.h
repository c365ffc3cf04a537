// What a family of benchmarks says about its results. It travels in the result file, so that
// tables, plots, findings and the gate need not know the family.
//
//   FamilyInfo{.counters = {{.name = "tflops", .unit = "TFLOP/s", .better = Better::kHigher,
//                            .headline = true}}}

#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace rankbench {

enum class Better { kNeither, kHigher, kLower };
inline constexpr auto kBetterNames =
    std::to_array<std::string_view>({"neither", "higher", "lower"});

struct CounterInfo {
  std::string name;  // For a counter of each rank, group or pair: without the "rank3_" before it.
  std::string unit;  // Tables give a value in "ms" whichever unit of time fits it.
  Better better = Better::kNeither;
  bool headline = false;  // It leads the family's table, and is plotted.
  std::string title;      // For a column or an axis, without the unit. By default the name.

  // A rank, group or pair whose own value is this many times worse than the median of the others
  // is a finding. Zero for a counter that differs that much between healthy parts.
  double slow_factor = 1.5;
};

enum class TableLayout {
  kSweep,    // A line for each row, with its time and counters.
  kScaling,  // A training step on more and more ranks.
  kModes,    // The modes of a data pipeline side by side.
};
inline constexpr auto kTableLayoutNames =
    std::to_array<std::string_view>({"sweep", "scaling", "modes"});

struct FamilyInfo {
  std::vector<CounterInfo> counters;
  TableLayout table = TableLayout::kSweep;

  // Its rows measure the host's own speed, by which the gate tells drift from a change.
  bool reference = false;

  // The counter's description. One that has none is taken to end in its unit, as in "hop_ms" or
  // "h2d_GBps", and is no headline.
  CounterInfo Counter(std::string_view name) const;
};

// By the first part of their benchmarks' names.
using Families = std::map<std::string, FamilyInfo, std::less<>>;

// Descriptions that several families share.
CounterInfo AlgorithmBandwidth();  // "algbw_GBps"
CounterInfo BusBandwidth();        // "busbw_GBps"
CounterInfo TotalThroughput();     // "total_examples_per_second"

}  // namespace rankbench
