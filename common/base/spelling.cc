#include "rankbench/common/base/spelling.h"

#include <algorithm>
#include <map>
#include <vector>

#include "rankbench/common/base/text.h"

namespace rankbench {
namespace {

// "--batch-size=8" gives "batch_size".
std::string BareName(std::string_view argument) {
  std::string name(argument.substr(0, argument.find('=')));
  name.erase(0, name.find_first_not_of('-'));
  std::ranges::replace(name, '-', '_');
  return name;
}

// How many letters must be added, removed, replaced or swapped with a neighbour.
std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        edits[i][j] = i + j;
        continue;
      }
      edits[i][j] = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                              edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits.back().back();
}

}  // namespace

std::string Respell(std::string_view argument, std::span<const std::string> flags) {
  const std::string_view typed = argument.substr(0, argument.find('='));
  const auto flag = std::ranges::find(flags, BareName(typed), BareName);
  if (!typed.starts_with("--") || flag == flags.end() || std::ranges::count(flags, typed) > 0) {
    return std::string(argument);
  }
  return *flag + std::string(argument.substr(typed.size()));
}

std::string DidYouMean(std::string_view typed, std::span<const std::string> known) {
  constexpr std::size_t kShortest = 3;  // Anything is near a word of two letters.
  constexpr std::size_t kMostSuggestions = 3;
  std::string name = InLowerCase(BareName(typed));
  if (name.size() < kShortest) return "";
  // The prefix of Google Benchmark's flags makes no two of them alike.
  const auto essence = [](std::string bare) {
    constexpr std::string_view kPrefix = "benchmark_";
    return bare.erase(0, bare.starts_with(kPrefix) ? kPrefix.size() : 0);
  };
  name = essence(name);
  const std::size_t most_edits = name.size() < 8 ? 1 : 2;
  std::map<std::size_t, std::vector<std::string>> by_distance;
  for (const std::string& candidate : known) {
    const std::string other = essence(BareName(candidate));
    const std::size_t edits = EditDistance(name, other);
    if (edits <= most_edits || other.find(name) != std::string::npos) {
      by_distance[std::min(edits, most_edits + 1)].push_back(candidate);
    }
  }
  if (by_distance.empty() || by_distance.begin()->second.size() > kMostSuggestions) return "";
  return ". Did you mean " + Join(by_distance.begin()->second, " or ") + '?';
}

}  // namespace rankbench
