#include "rankbench/common/result/family.h"

#include <algorithm>

namespace rankbench {
namespace {

// `ending` is the last word of the names of counters in this unit.
struct Convention {
  std::string_view ending;
  std::string_view unit;
  Better better;
};
constexpr auto kConventions = std::to_array<Convention>({{"GBps", "GB/s", Better::kHigher},
                                                         {"ms", "ms", Better::kLower},
                                                         {"us", "us", Better::kLower}});

CounterInfo Headline(std::string name, std::string unit, std::string title,
                     std::vector<Limit> limits = {}) {
  return {std::move(name),  std::move(unit), Better::kHigher, true, std::move(title), 0,
          std::move(limits)};
}

}  // namespace

CounterInfo FamilyInfo::Counter(std::string_view name) const {
  if (const auto found = std::ranges::find(counters, name, &CounterInfo::name);
      found != counters.end()) {
    CounterInfo described = *found;
    if (described.title.empty()) described.title = name;
    return described;
  }
  CounterInfo guess{.name = std::string(name), .title = std::string(name), .slow_factor = 0};
  const std::size_t last_word = name.rfind('_') + 1;
  const auto* convention =
      std::ranges::find(kConventions, name.substr(last_word), &Convention::ending);
  if (convention != kConventions.end()) {
    guess.unit = convention->unit;
    guess.better = convention->better;
    guess.title.resize(std::max<std::size_t>(last_word, 1) - 1);
  }
  if (name == "ms") guess.slow_factor = 1.5;  // The time of each group, which every fixture counts.
  std::ranges::replace(guess.title, '_', ' ');
  return guess;
}

CounterInfo AlgorithmBandwidth(std::vector<Limit> limits) {
  return Headline("algbw_GBps", "GB/s", "algbw", std::move(limits));
}
CounterInfo BusBandwidth(std::vector<Limit> limits) {
  return Headline("busbw_GBps", "GB/s", "busbw", std::move(limits));
}
CounterInfo TotalThroughput() {
  return Headline("total_examples_per_second", "examples/s", "throughput");
}

}  // namespace rankbench
