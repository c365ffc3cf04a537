#pragma once

#include <optional>
#include <string_view>

namespace rankbench {

// The seconds in "350us", "2ms", "90s", "10m" or "1.5h". Empty unless `text` is a finite number and
// one of the units ns, us, ms, s, m and h.
std::optional<double> ParseDuration(std::string_view text);

// The same, for a flag that also takes a number alone, as seconds.
std::optional<double> ParseDurationOrSeconds(std::string_view text);

}  // namespace rankbench
