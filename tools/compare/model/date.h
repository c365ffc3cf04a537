#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace rankbench::compare {

// Seconds since 1970 for "2026-03-01T04:05:06+01:00", "2026-03-01 04:05:06", "2026/03/01-04:05:06"
// or the "03/01/26 04:05:06" of old Windows builds. A date without a zone is taken as UTC.
// Empty for a day or a time that does not exist.
std::optional<double> ParseDate(std::string_view text);

// The last "2026-03-01" or "20260301" in a path.
std::optional<double> DateInPath(std::string_view path);

// "2026-03-01 04:05", or as another `pattern` of strftime says. In UTC.
std::string FormatDate(double seconds, const char* pattern = "%F %R");

}  // namespace rankbench::compare
