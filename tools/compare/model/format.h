#pragma once

#include <fmt/core.h>  // NOLINT(portability-restrict-system-includes): see Format.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/common/base/text.h"

namespace rankbench::compare {

std::string FormatArguments(fmt::string_view pattern, fmt::format_args arguments);

// fmt::format. Header-only fmt adds seconds of compiling to each file that calls it directly.
template <typename... Values>
std::string Format(fmt::format_string<const Values&...> pattern, const Values&... values) {
  // fmt 9 lacks get(), and 12.2 deprecates the conversion.
  if constexpr (requires { pattern.get(); }) {
    return FormatArguments(pattern.get(), fmt::make_format_args(values...));
  } else {
    return FormatArguments(pattern, fmt::make_format_args(values...));
  }
}

// 0.123 reads "+12.3%".
std::string FormatChange(double change);

// For a change that stands beside a rate, which moves against the time: 0.123 reads "12.3% slower".
std::string FormatChangeInWords(double change, std::string_view up = "slower",
                                std::string_view down = "faster");

// "+8.1% to +14.0%", or empty where there is no interval.
std::string DescribeInterval(double low, double high);

// 0.05 reads "5%", and 0.0125 "1.25%".
std::string FormatShare(double share);

// "1 launch", "5 launches".
std::string Count(std::size_t number, std::string_view noun);

// Orders runs of digits by their value, so that "9.1" comes before "10.0".
bool NaturalLess(std::string_view a, std::string_view b);

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// The parts of `text` between blanks. They point into `text`.
std::vector<std::string_view> Words(std::string_view text);

}  // namespace rankbench::compare
