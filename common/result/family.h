// What a family of benchmarks says about its results. It travels in the result file, so that
// tables, plots, findings and the gate need not know the family.
//
//   FamilyInfo{.counters = {{.name = "tflops", .unit = "TFLOP/s", .better = Better::kHigher,
//                            .headline = true}}}
//
// A counter that the hardware bounds names its limits. Tables then show the share that a row
// reached, plots draw the limit, and a share far below `healthy` counts against the host:
//
//   AlgorithmBandwidth({{.rate = LineRate::kHostLink, .variant = "pinned", .healthy = 0.7}})
//   AlgorithmBandwidth({{.rate = LineRate::kHostLink, .factor = 2}})  // Both ways; only shown.
//   AlgorithmBandwidth({{.rate = LineRate::kGpuMemory, .healthy = 0.7}})  // Read plus written.
//   AlgorithmBandwidth({{.rate = LineRate::kNvLink, .healthy = 0.6}})
//   {.name = "tflops", .unit = "TFLOP/s", .better = Better::kHigher, .headline = true,
//    .limits = {{.rate = LineRate::kMatrix16Bit, .variant = "bf16", .healthy = 0.45},
//               {.rate = LineRate::kMatrixTf32, .variant = "tf32", .healthy = 0.45}}}

#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/result/table_info.h"

namespace rankbench {

enum class Better { kNeither, kHigher, kLower };
inline constexpr auto kBetterNames =
    std::to_array<std::string_view>({"neither", "higher", "lower"});

// What the hardware could carry at most. rankbench derives each from the machine, and records the
// least over the ranks in the context, under its key in kLineRateKeys. It may be unknown.
enum class LineRate {
  kHostLink,     // PCIe or C2C, in GB/s one way.
  kGpuMemory,    // HBM or GDDR, in GB/s read plus written.
  kNvLink,       // All NVLinks of a GPU, in GB/s one way.
  kNetwork,      // All RDMA adapters of a host, in GB/s one way. Fits no job on one host.
  kMatrixTf32,   // The matrix units on dense data, in TFLOP/s.
  kMatrix16Bit,  // bf16 and fp16.
  kMatrix8Bit,   // fp8.
};
inline constexpr auto kLineRateKeys = std::to_array<std::string_view>(
    {"line_rate.host_link_GBps", "line_rate.gpu_memory_GBps", "line_rate.nvlink_GBps",
     "line_rate.network_GBps", "line_rate.matrix_tf32_tflops", "line_rate.matrix_16bit_tflops",
     "line_rate.matrix_8bit_tflops"});

struct Limit {
  LineRate rate = LineRate::kHostLink;
  std::string variant;  // It holds only for rows with this variant in their name. Empty for all.
  double factor = 1;    // The counter's limit over the line rate.

  // The least share of the limit that healthy hardware reaches in the best row of a variant. Less
  // is a finding, and far less fails the host (see common/judge). Rows so short that latency
  // counts are not judged. Zero for a share that is only shown.
  double healthy = 0;
};

struct CounterInfo {
  std::string name;  // For a counter of each rank, group or pair: without the "rank3_" before it.
  std::string unit;  // Tables give a value in "ms" whichever unit of time fits it.
  Better better = Better::kNeither;
  bool headline = false;  // It leads the family's table, and is plotted.
  std::string title;      // For a column or an axis, without the unit. By default the name.

  // A rank, group or pair whose own value is this many times worse than the healthy ones' median
  // is a finding. Zero for a counter that differs that much between healthy parts.
  double slow_factor = 1.5;

  // The first that fits a row holds for it. A counter of each rank in the same unit is held against
  // it too, so that a finding names the GPU.
  std::vector<Limit> limits;

  bool whole = false;     // It counts something, so tables show no decimals.
  bool directed = false;  // "pair0_1_" is from rank 0 to rank 1, and not between the two.
};

enum class TableLayout {
  kSweep,    // A line for each row, with its time and counters.
  kScaling,  // A training step on more and more ranks.
  kModes,    // The modes of a data pipeline side by side.
  kCalls,    // As kSweep, and below each row its calls by their share of the time.
};
inline constexpr auto kTableLayoutNames =
    std::to_array<std::string_view>({"sweep", "scaling", "modes", "calls"});

struct FamilyInfo {
  std::vector<CounterInfo> counters;
  TableLayout table = TableLayout::kSweep;

  // Its rows measure the host's own speed, by which the gate tells drift from a change.
  bool reference = false;

  // It takes part in the health preset, for which its AddCases then sees Suite::health().
  bool health = false;
  // Likewise for the core preset and Suite::core(). That preset has the reference rows anyway.
  bool core = false;
  // The counter that the gate judges in place of the time, such as the bytes that something takes.
  // Its description must say which way is better.
  std::string judged;
  // A comparison uses this threshold where its own is lower, for rows that cannot be measured more
  // finely. It hides every smaller slowdown of them, unless a rule sets another threshold.
  double least_threshold = 0;

  // What the layouts kScaling and kModes show. By default they expect the names and counters of the
  // built-in families.
  TableInfo layout;

  // The counter's description. One that has none is taken to end in its unit, as in "hop_ms" or
  // "h2d_GBps", and is no headline.
  CounterInfo Counter(std::string_view name) const;
};

// By the first part of their benchmarks' names.
using Families = std::map<std::string, FamilyInfo, std::less<>>;

// Descriptions that several families share.
CounterInfo AlgorithmBandwidth(std::vector<Limit> limits = {});  // "algbw_GBps"
CounterInfo BusBandwidth(std::vector<Limit> limits = {});        // "busbw_GBps"
CounterInfo TotalThroughput();                                   // "total_examples_per_second"

}  // namespace rankbench
