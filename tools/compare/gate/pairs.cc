#include "rankbench/tools/compare/gate/pairs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>

#include "rankbench/common/base/statistics.h"
#include "rankbench/tools/compare/stats/distributions.h"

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
    is_second_.push_back(ValueOf(launch->context, kPairOrderKey) == "second");
    waiting.erase(partner);
  }
  strays_ = baseline.size() + contender.size() - 2 * partners_.size();
}

// Some rows depend on which process started first: the second one's context takes half as long
// again. The pairs' changes then lie at d + e and d - e, and e would count as noise. As in a
// crossover trial, it is taken out where the two orders differ by Student's test at 1%. That hides
// no slowdown, since the mean of the two orders stays as it is.
void Pairs::RemoveOrderEffect(Samples& samples) const {
  constexpr double kTail = 0.005;
  std::array<std::vector<double>, 2> by_order;
  for (std::size_t i = 0; i < is_second_.size(); ++i) {
    const double change = samples.contender[i];
    if (!std::isnan(change)) by_order.at(is_second_[i] ? 1 : 0).push_back(change);
  }
  double squares = 0;
  double weight = 0;
  double freedom = 0;
  for (const std::vector<double>& changes : by_order) {
    if (changes.size() < 2) return;
    const double mean = Mean(changes);
    for (const double change : changes) squares += (change - mean) * (change - mean);
    weight += 1 / static_cast<double>(changes.size());
    freedom += static_cast<double>(changes.size() - 1);
  }
  const double gap = Mean(by_order[1]) - Mean(by_order[0]);
  const double error = std::sqrt(squares / freedom * weight);
  if (std::abs(gap) <= StudentCritical(kTail, freedom) * error) return;
  for (std::size_t i = 0; i < is_second_.size(); ++i) {
    samples.contender[i] += is_second_[i] ? -gap / 2 : gap / 2;
  }
  ++samples.fitted;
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
  RemoveOrderEffect(samples);
  std::ranges::fill(samples.baseline, kAbsent);
  samples.baseline.front() = 0;
  samples.paired = true;
  samples.is_reference = false;
}

}  // namespace rankbench::compare
