#include "rankbench/common/base/units.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <set>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

struct Unit {
  std::string_view symbol;
  std::size_t bytes;
};

// In the order that FormatBytes prefers.
constexpr auto kUnits = std::to_array<Unit>({{"GiB", kGiB},
                                             {"MiB", kMiB},
                                             {"GB", 1'000'000'000},
                                             {"MB", 1'000'000},
                                             {"KiB", kKiB},
                                             {"kB", 1000},
                                             {"B", 1},
                                             {"G", kGiB},
                                             {"M", kMiB},
                                             {"K", kKiB},
                                             {"", 1}});

void AddSize(std::size_t bytes, std::set<std::size_t>& sizes) {
  sizes.insert(bytes);
  if (sizes.size() > kMaxSizes) throw InputError(fmt::format("more than {} sizes", kMaxSizes));
}

void AddSweep(std::string_view sweep, std::set<std::size_t>& sizes) {
  const auto parts = Split(sweep, ':');
  const std::string_view step = parts.size() == 3 ? Trim(parts[2]) : "x2";
  if (parts.size() > 3 || !(step.starts_with('x') || step.starts_with('+'))) {
    throw InputError(fmt::format("'{}' is not a sweep such as 4MiB:4GiB:x2 or 1M:2M:+64K", sweep));
  }
  const std::size_t first = ParseBytes(parts[0]);
  const std::size_t last = ParseBytes(parts[1]);
  if (last < first) throw InputError(fmt::format("'{}' ends before it starts", sweep));

  const bool multiply = step.front() == 'x';
  const std::size_t amount =
      multiply ? ParseNumber<std::size_t>(step.substr(1)).value_or(0) : ParseBytes(step.substr(1));
  if (multiply && amount < 2) {
    throw InputError(fmt::format("the factor in '{}' must be a whole number from 2 up", sweep));
  }
  for (std::size_t bytes = first;; bytes = multiply ? bytes * amount : bytes + amount) {
    AddSize(bytes, sizes);
    if (amount > (multiply ? last / bytes : last - bytes)) return;
  }
}

}  // namespace

std::size_t ParseBytes(std::string_view text) {
  text = Trim(text);
  double number = 0;
  const char* const start = text.data();
  const char* const end = start + text.size();
  const auto parsed = std::from_chars(start, end, number, std::chars_format::fixed);
  const std::string_view symbol = Trim({parsed.ptr, end});
  const auto* unit = std::ranges::find_if(
      kUnits, [&](const Unit& known) { return InLowerCase(known.symbol) == InLowerCase(symbol); });
  if (parsed.ec != std::errc() || unit == kUnits.end()) {
    throw InputError(fmt::format("'{}' is not a size such as 8, 64K, 4MiB or 1GB", text));
  }
  const double bytes = number * static_cast<double>(unit->bytes);
  if (!(bytes >= 1 && bytes <= kMaxBytes) || std::abs(bytes - std::round(bytes)) > 1e-3) {
    throw InputError(fmt::format("'{}' is not a whole number of bytes from 1 B to {}", text,
                                 FormatBytes(kMaxBytes)));
  }
  return static_cast<std::size_t>(std::llround(bytes));
}

std::vector<std::size_t> ParseSizes(std::string_view text) {
  std::set<std::size_t> sizes;
  for (const std::string_view item : Split(text, ',')) {
    if (item.find(':') == std::string_view::npos) {
      AddSize(ParseBytes(item), sizes);
    } else {
      AddSweep(item, sizes);
    }
  }
  return {sizes.begin(), sizes.end()};
}

std::string FormatBytes(std::size_t bytes) {
  if (bytes == 0) return "0 B";
  const auto* unit =
      std::ranges::find_if(kUnits, [&](const Unit& known) { return bytes % known.bytes == 0; });
  return fmt::format("{} {}", bytes / unit->bytes, unit->symbol);
}

std::string FormatSeconds(double seconds) {
  // 0.9995 rounds up into the next unit.
  if (seconds >= 0.9995) return FormatNumber(seconds) + " s";
  if (seconds >= 0.9995e-3) return FormatNumber(seconds * 1e3) + " ms";
  if (seconds >= 0.9995e-6) return FormatNumber(seconds * 1e6) + " us";
  return FormatNumber(seconds * 1e9) + " ns";
}

std::string FormatNumber(double value) {
  if (value == 0 || !std::isfinite(value)) return fmt::format("{}", value);
  const int exponent = static_cast<int>(std::floor(std::log10(std::abs(value) / 0.9995)));
  return fmt::format("{:.{}f}", value, std::max(0, 2 - exponent));
}

}  // namespace rankbench
