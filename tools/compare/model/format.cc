#include "rankbench/tools/compare/model/format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rankbench::compare {
namespace {

// Removes and returns one character, or a run of digits without its leading zeros.
std::string_view TakePiece(std::string_view& text) {
  while (text.size() > 1 && text[0] == '0' && IsDigit(text[1])) text.remove_prefix(1);
  const std::string_view piece =
      text.substr(0, std::max<std::size_t>(1, text.find_first_not_of("0123456789")));
  text.remove_prefix(piece.size());
  return piece;
}

}  // namespace

std::string FormatArguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string FormatChange(double change) {
  return std::abs(change) < 0.0005 ? "0.0%" : Format("{:+.1f}%", change * 100);
}

std::string FormatChangeInWords(double change, std::string_view up, std::string_view down) {
  if (std::abs(change) < 0.0005) return "0.0%";
  return Format("{:.1f}% {}", std::abs(change) * 100, change > 0 ? up : down);
}

std::string DescribeInterval(double low, double high) {
  return std::isnan(low) ? "" : Format("{} to {}", FormatChange(low), FormatChange(high));
}

std::string FormatShare(double share) { return Format("{:g}%", std::round(share * 1e4) / 100); }

std::string Count(std::size_t number, std::string_view noun) {
  const std::string_view plural = noun.ends_with("ch") ? "es" : "s";
  return Format("{} {}{}", number, noun, number == 1 ? "" : plural);
}

bool NaturalLess(std::string_view a, std::string_view b) {
  std::string_view rest_a = a;
  std::string_view rest_b = b;
  while (!rest_a.empty() && !rest_b.empty()) {
    const std::string_view x = TakePiece(rest_a);
    const std::string_view y = TakePiece(rest_b);
    if (x == y) continue;
    return IsDigit(x[0]) && IsDigit(y[0]) && x.size() != y.size() ? x.size() < y.size() : x < y;
  }
  return rest_a.empty() && rest_b.empty() ? a < b : rest_a.empty();
}

std::vector<std::string_view> Words(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  std::vector<std::string_view> words;
  for (std::size_t start = text.find_first_not_of(kBlanks); start != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(kBlanks, start);
    words.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(kBlanks, end);
  }
  return words;
}

}  // namespace rankbench::compare
