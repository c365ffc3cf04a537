#include "rankbench/common/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

namespace rankbench {
namespace {

struct WideControl {
  unsigned code = 0;
  std::size_t bytes = 0;  // In UTF-8; 0 for none.
};

// The control character beyond ASCII with which `text` starts. The bidirectional ones can make a
// line read in another order than it is written.
WideControl WideControlAt(std::string_view text) {
  // In UTF-8, the characters of a range differ only in the last byte, which has their low six bits.
  struct Range {
    std::string_view leading_bytes;
    unsigned first;
    unsigned last;
  };
  static constexpr auto kRanges = std::to_array<Range>({
      {"\xc2", 0x0080, 0x009f},      // The C1 controls.
      {"\xd8", 0x061c, 0x061c},      // The Arabic letter mark.
      {"\xe2\x80", 0x200e, 0x200f},  // The left-to-right and right-to-left marks.
      {"\xe2\x80", 0x2028, 0x202e},  // Line and paragraph separators, embeddings and overrides.
      {"\xe2\x81", 0x2066, 0x2069},  // The isolates.
  });
  if (static_cast<unsigned char>(text.front()) < 0x80) return {};
  for (const auto& [leading_bytes, first, last] : kRanges) {
    if (text.size() <= leading_bytes.size() || !text.starts_with(leading_bytes)) continue;
    const unsigned low_bits = static_cast<unsigned char>(text[leading_bytes.size()]) ^ 0x80U;
    const unsigned code = (first & ~0x3fU) + low_bits;
    if (code >= first && code <= last) return {code, leading_bytes.size() + 1};
  }
  return {};
}

}  // namespace

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string Join(std::span<const std::string> parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::string InLowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string Printable(std::string_view text) {
  std::string printable;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const WideControl control = WideControlAt(text);
    if (control.bytes > 0) {
      printable += fmt::format("\\u{:04x}", control.code);
    } else if (byte < 0x20 || byte == 0x7f) {
      printable += fmt::format("\\x{:02x}", byte);
    } else {
      printable += text.front();
    }
    text.remove_prefix(std::max<std::size_t>(control.bytes, 1));
  }
  return printable;
}

std::string ValidUtf8(std::string text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text;
  // Of our libraries, only this writer keeps the character after a stray byte.
  using nlohmann::json;
  return json::parse(json(std::move(text)).dump(-1, ' ', false, json::error_handler_t::replace))
      .get<std::string>();
}

std::string Excerpt(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return std::string(text);
  while (most_bytes > 0 && (text[most_bytes] & 0xc0) == 0x80) --most_bytes;  // Inside a character.
  return std::string(text.substr(0, most_bytes)) + "...";
}

std::string FormatRanges(std::span<const int> numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0; first < numbers.size();) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(first == last ? std::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
    first = last + 1;
  }
  return Join(ranges, ",");
}

std::string FormatRanks(std::span<const int> ranks) {
  return (ranks.size() == 1 ? "rank " : "ranks ") + FormatRanges(ranks);
}

}  // namespace rankbench
