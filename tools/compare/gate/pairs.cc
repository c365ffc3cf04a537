#include "rankbench/tools/compare/gate/pairs.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>

#include "rankbench/common/base/statistics.h"

namespace rankbench::compare {
namespace {

// Slices of the same number ran one directly after the other. The median of their ratios ignores a
// stall in either, which the pair's means and p95s then show. kAbsent if the slices do not match.
double MedianLogRatio(const Row& before, const Row& after) {
  const std::vector<double>& ours = before.repetition_seconds;
  const std::vector<double>& theirs = after.repetition_seconds;
  if (ours.empty() || ours.size() != theirs.size()) return kAbsent;
  std::vector<double> ratios;
  ratios.reserve(ours.size());
  for (std::size_t i = 0; i < ours.size(); ++i) ratios.push_back(std::log(theirs[i] / ours[i]));
  return Median(ratios);
}

}  // namespace

Pairs::Pairs(const Launches& baseline, const Launches& contender) {
  std::map<std::string, std::size_t> waiting;
  for (std::size_t i = 0; i < baseline.size(); ++i) {
    waiting.emplace(ValueOf(baseline[i]->context, kPairIdKey), i);
  }
  waiting.erase("");
  for (const Launch* launch : contender) {
    const auto partner = waiting.find(ValueOf(launch->context, kPairIdKey));
    if (partner == waiting.end() || ValueOf(baseline[partner->second]->context, kPairOrderKey) ==
                                        ValueOf(launch->context, kPairOrderKey)) {
      continue;
    }
    partners_.push_back(partner->second);
    waiting.erase(partner);
  }
  strays_ = baseline.size() + contender.size() - 2 * partners_.size();
}

void Pairs::Subtract(const Case& benchmark, Measure measure, Samples& samples) const {
  const bool by_slices = measure == Measure::kUsual && benchmark.policy.counter == kRealTime &&
                         benchmark.policy.better == Better::kLower;
  // A launch whose partner lacks the benchmark is held against the baseline's median.
  const double typical = MedianOfPresent(samples.baseline);
  for (std::size_t i = 0; i < partners_.size(); ++i) {
    double& value = samples.contender[i];
    const double before = samples.baseline[partners_[i]];
    const double ratio =
        by_slices && !std::isnan(value - before)
            ? MedianLogRatio(*benchmark.baseline[partners_[i]], *benchmark.contender[i])
            : kAbsent;
    value = std::isnan(ratio) ? value - (std::isnan(before) ? typical : before) : ratio;
  }
  std::ranges::fill(samples.baseline, kAbsent);
  samples.baseline.front() = 0;
  samples.paired = true;
  samples.is_reference = false;
}

}  // namespace rankbench::compare
