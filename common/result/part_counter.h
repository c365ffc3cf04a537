#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rankbench {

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
