#pragma once

#include <charconv>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankbench {

// Keeps empty parts. The parts point into `text`.
std::vector<std::string_view> Split(std::string_view text, char separator);

std::string Join(std::span<const std::string> parts, std::string_view separator);

std::string_view Trim(std::string_view text);

// Only ASCII's letters change.
std::string InLowerCase(std::string_view text);

constexpr bool Contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// `text` with its control characters spelled out ("\x1b"), so that a terminal shows them instead
// of obeying them.
std::string Printable(std::string_view text);

// `text` with U+FFFD for each byte that is not part of valid UTF-8.
std::string ValidUtf8(std::string text);

// The start of `text`, for a message that must stay short whatever a file holds.
std::string Excerpt(std::string_view text, std::size_t most_bytes = 120);

// Ascending numbers as ranges: "0-3,8".
std::string FormatRanges(std::span<const int> numbers);

// "rank 2" or "ranks 0-3,8".
std::string FormatRanks(std::span<const int> ranks);

// Empty unless all of `text` is one number that fits in T.
template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  T value{};
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), value);
  if (parsed.ec != std::errc() || parsed.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace rankbench
