// The hardware's line rates as a context records them, and the limit that they set for a row.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rankbench/common/result/result.h"

namespace rankbench {

struct LineRateWords {
  std::string_view name;
  std::string_view unit;
};

// In the order of LineRate.
inline constexpr auto kLineRateWords = std::to_array<LineRateWords>({{"PCIe or C2C", "GB/s"},
                                                                     {"GPU memory", "GB/s"},
                                                                     {"NVLink", "GB/s"},
                                                                     {"RDMA network", "GB/s"},
                                                                     {"tf32", "TFLOP/s"},
                                                                     {"bf16 and fp16", "TFLOP/s"},
                                                                     {"fp8", "TFLOP/s"}});

// The context key that is "true" where the GPUs' NVLinks end in a switch.
inline constexpr const char* kNvSwitchKey = "gpu_nvswitch";

// In GB/s one way, and 0 for a generation that is not known.
double PcieRate(unsigned generation, unsigned width);

// Records nothing for a `value` of 0, which stands for an unknown one.
void RecordLineRate(LineRate rate, double value, Context& context);

std::optional<double> LineRateOf(LineRate rate, const Context& context);

// Rounded up where the hosts are unequal.
int RanksOnHost(const Context& context);

// Launching and waiting take 10 to 30 us, so work that would take less than this at the line rate
// measures latency too.
inline constexpr double kShortestJudgedSeconds = 200e-6;

// A limit as it holds for one row of one launch.
struct RowLimit {
  LineRate rate = LineRate::kHostLink;
  std::optional<double> value;  // In the counter's unit. Empty where it is unknown.
  double healthy = 0;           // As in Limit, or less where this machine cannot be held to that.
};

// Empty where none applies: the counter has none for this row, there is no GPU, or ranks share one.
std::optional<RowLimit> LimitOf(const Name& row, const CounterInfo& counter,
                                const Context& context);

}  // namespace rankbench
