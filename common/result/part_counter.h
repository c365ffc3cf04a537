#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rankbench {

// Ranks and pairs of a host may share a PCIe switch, so a benchmark also measures each by itself.
// That gives "rank3_alone_GBps" or "pair0_2_alone_GBps". The row's own is the least of its ranks'.
inline constexpr const char* kAloneRate = "alone_GBps";

// The name of a counter that belongs to a part of the job: "rank3_GBps", "group1_ms" or
// "pair0_2_us".
struct PartCounter {
  std::string kind;      // "rank", "group" or "pair".
  std::vector<int> ids;  // Two ranks for a pair, otherwise one number.
  std::string metric;

  // Empty for any other counter.
  static std::optional<PartCounter> Parse(std::string_view name);

  std::string Format() const;
};

}  // namespace rankbench
