#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace rankbench {

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
inline constexpr std::size_t kGiB = 1024 * kMiB;

inline constexpr std::size_t kMaxBytes = 1024 * kGiB;
inline constexpr std::size_t kMaxSizes = 4096;

struct TimeUnit {
  std::string_view name;
  double per_second;
};
inline constexpr auto kTimeUnits =
    std::to_array<TimeUnit>({{"ns", 1e9}, {"us", 1e6}, {"ms", 1e3}, {"s", 1}});

// "64M" and "64MiB" are binary, "64MB" is decimal. Throws InputError.
std::size_t ParseBytes(std::string_view text);

// A comma-separated list of sizes and of sweeps, "4MiB:4GiB:x2" or "1M:2M:+64K". The result is
// ascending and has no size twice. Throws InputError.
std::vector<std::size_t> ParseSizes(std::string_view text);

// Exact, so that two sizes never read the same: "64 MiB", "1536 KiB", "64 MB", "1001 B".
std::string FormatBytes(std::size_t bytes);

// Three significant digits: "5.40 us", "712 us", "1.25 s".
std::string FormatSeconds(double seconds);

// At least three significant digits and no exponent: "0.00123", "47.3", "25557032".
std::string FormatNumber(double value);

constexpr double GigabytesPerSecond(std::size_t bytes, double seconds) {
  return static_cast<double>(bytes) / seconds / 1e9;
}

}  // namespace rankbench
