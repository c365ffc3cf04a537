// Holds the rows of a launch against the hardware's limits.

#pragma once

#include <functional>
#include <optional>
#include <set>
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

// The kind of a finding that a limit cannot be right, as when it was given in another unit.
inline constexpr std::string_view kWrongLimit = "wrong_limit";

// What a launch measured, whether it is still running or was read from a file.
struct LaunchView {
  std::vector<const Row*> rows;
  const Families& families;
  const Context& context;
  const Timeline* timeline = nullptr;    // Of a burn-in.
  std::set<std::string> measured_later;  // Families of which `rows` may have only the remains.
};

std::vector<const Row*> PointersToRows(std::span<const Row> rows);

// Whether the family says what share of a limit healthy hardware reaches.
bool HasHealthyShare(const FamilyInfo& family);

// The part of the hardware that bounds a row's speed, whether or not its line rate is known.
std::optional<LineRate> BoundOf(const Name& row, const FamilyInfo& family, const Context& context);

// Empty unless the row's counter can be held against a limit.
std::optional<RowLimit> JudgedLimitOf(const Row& row, const CounterInfo& counter,
                                      const Context& context);

struct Shortfall {
  Finding finding;
  double of_healthy = 0;  // The speed that was reached, over a healthy one.
};

struct Shares {
  bool judged = false;                // Some row was held against a limit.
  bool network_is_open = false;       // Some row crosses the network, and none of those was.
  std::vector<Shortfall> shortfalls;  // One for each host and variant, the worst first.
};

// `host_of` gives a rank's host, or an empty name where that is not known. It is asked without a
// rank for a rate that is the whole job's.
Shares JudgeShares(const LaunchView& launch,
                   const std::function<std::string(std::optional<int>)>& host_of);

}  // namespace rankbench
