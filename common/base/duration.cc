#include "rankbench/common/base/duration.h"

#include <array>
#include <cmath>
#include <string>
#include <utility>

#include "rankbench/common/base/text.h"

namespace rankbench {

std::optional<double> ParseDuration(std::string_view text) {
  constexpr auto kSecondsIn = std::to_array<std::pair<std::string_view, double>>(
      {{"ns", 1e-9}, {"us", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}});
  for (const auto& [unit, seconds] : kSecondsIn) {
    if (!text.ends_with(unit)) continue;
    const auto count = ParseNumber<double>(text.substr(0, text.size() - unit.size()));
    if (count && std::isfinite(*count * seconds)) return *count * seconds;
  }
  return std::nullopt;
}

std::optional<double> ParseDurationOrSeconds(std::string_view text) {
  return ParseDuration(std::string(text) + (ParseNumber<double>(text) ? "s" : ""));
}

}  // namespace rankbench
