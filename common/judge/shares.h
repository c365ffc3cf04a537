// Holds the rows of a launch against the hardware's limits.

#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/result/line_rates.h"

namespace rankbench {

// The kinds of finding, from a remark to a fault.
inline constexpr std::string_view kModestShare = "modest_share";
inline constexpr std::string_view kLowShare = "low_share";
inline constexpr std::string_view kVeryLowShare = "very_low_share";

// Ranks and pairs of a host may share a PCIe switch, so a benchmark also measures each by itself.
// Their rates are "rank3_alone_GBps" and "pair0_2_alone_GBps", and the least is the row's own.
inline constexpr std::string_view kAlonePrefix = "alone_";
inline constexpr const char* kAloneRate = "alone_GBps";

// Launching and waiting take 10 to 30 us, so work that would take less than this at the line rate
// measures latency too.
inline constexpr double kShortestJudgedSeconds = 200e-6;

// What a launch measured, whether it is still running or was read from a file.
struct LaunchView {
  std::vector<const Row*> rows;
  const Families& families;
  const Context& context;
  const Timeline* timeline = nullptr;  // Of a burn-in.
};

std::vector<const Row*> PointersToRows(std::span<const Row> rows);

// Empty unless the row's counter can be held against a limit.
std::optional<RowLimit> JudgedLimitOf(const Row& row, const CounterInfo& counter,
                                      const Context& context);

struct Shortfall {
  Finding finding;
  double of_healthy = 0;  // The speed that was reached, over a healthy one.
};

struct Shares {
  bool judged = false;                // Some row was held against a limit.
  std::vector<Shortfall> shortfalls;  // One for each host and variant, the worst first.
};

// `host_of` gives a rank's host, or an empty name where that is not known. It is asked without a
// rank for a rate that is the whole job's.
Shares JudgeShares(const LaunchView& launch,
                   const std::function<std::string(std::optional<int>)>& host_of);

}  // namespace rankbench
