#include "rankbench/tools/compare/gate/outcome.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <utility>
#include <vector>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/result/choice.h"
#include "rankbench/tools/compare/gate/stalls.h"
#include "rankbench/tools/compare/gate/status.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// With one launch a side, nothing tells how a single slice, a mean or a tail would vary, so they
// are taken to spread so much. Between neighbouring launches on an H200, the mean of a row's slices
// moved by up to 34% more than its usual time, and its p95 by up to 120% more than its p50.
constexpr double kUnknownSpread = 0.25;
constexpr double kUnknownTailSpread = 0.5;

// Of the first launch that has one.
double SpreadOf(Case::Results results, std::string_view counter) {
  for (const Row* result : results) {
    if (std::isnan(Measured(result, counter))) continue;
    const auto own = result->counter_spreads.find(counter);
    return own == result->counter_spreads.end() ? result->spread : own->second;
  }
  return kAbsent;
}

SideLevel LevelOf(Case::Results results, const Case& benchmark) {
  const std::string_view judged = benchmark.CounterOf(Measure::kUsual);
  const std::string_view time = judged == kUsualTime ? kUsualTime : kRealTime;
  const std::vector<double> times = ValuesOf(results, time);
  if (times.empty()) return {};
  SideLevel level{.seconds = TypicalValue(results, time)};
  const double factor = times.size() > 1 ? 1 : 1 + SpreadOf(results, time);
  level.low_seconds = std::ranges::min(times) / factor;
  level.high_seconds = std::ranges::max(times) * factor;
  level.value = judged == time ? level.seconds : TypicalValue(results, judged);
  level.speed = Speed::At(level.seconds, results, benchmark.headline);
  return level;
}

// What the launches of one side say of NCCL's choice: "Ring/LL", or "Ring/LL | Tree/LL".
std::string Chosen(Case::Results results, std::string (*describe)(const Row&)) {
  std::set<std::string> distinct;
  for (const Row* result : results) {
    if (!std::isnan(Measured(result, kChannels))) distinct.insert(describe(*result));
  }
  return Join(std::vector(distinct.begin(), distinct.end()), " | ");
}

// Channels vary from size to size, so they are named only where nothing else has changed.
std::string DescribeChangedChoice(const Case& benchmark) {
  const auto change = [&](std::string (*describe)(const Row&)) {
    const std::string before = Chosen(benchmark.baseline, describe);
    const std::string after = Chosen(benchmark.contender, describe);
    if (before == after || before.empty() || after.empty()) return std::string();
    return Format("{} -> {}", Excerpt(before), Excerpt(after));
  };
  std::string names = change([](const Row& result) { return result.note; });
  if (!names.empty()) return names;
  const std::string channels =
      change([](const Row& result) { return Format("{:g}", Measured(&result, kChannels)); });
  return channels.empty() ? "" : channels + " channels";
}

// A counter that is absent, zero or negative has no logarithm. Returns false for any other.
bool DecideWithoutRatio(const Case& benchmark, Outcome& outcome) {
  const Policy& policy = benchmark.policy;
  const std::vector<double> before = ValuesOf(benchmark.baseline, policy.counter);
  const std::vector<double> after = ValuesOf(benchmark.contender, policy.counter);
  if (after.empty()) {
    SetVerdict(Verdict::kFailed, !policy.may_fail, "it has no counter " + policy.counter, outcome);
    return true;
  }
  if (before.empty()) {
    SetVerdict(Verdict::kNew, false, "the baseline has no counter " + policy.counter, outcome);
    return true;
  }
  if (IsMostlyAbsent(benchmark, before.size(), after.size()) && !policy.may_be_missing &&
      !policy.may_fail) {
    SetVerdict(Verdict::kMissing, true,
               Format("its counter {} is absent from {}", policy.counter,
                      Count(benchmark.contender.size() - after.size(), "launch")),
               outcome);
    return true;
  }
  const auto [least_before, most_before] = std::ranges::minmax(before);
  const auto [least_after, most_after] = std::ranges::minmax(after);
  // A stray zero that speaks for the contender is left out, or it would hide any regression.
  const bool higher = policy.better == Better::kHigher;
  const std::vector<double>& favouring = higher ? before : after;
  const auto zeros = std::ranges::count_if(favouring, [](double value) { return value <= 0; });
  if ((higher ? least_after : least_before) > 0 &&
      std::cmp_less_equal(zeros, MostOutliers(favouring.size()))) {
    return false;
  }
  if (least_after > most_before || most_after < least_before) {
    const bool worse = (least_after > most_before) != higher;
    SetVerdict(worse ? Verdict::kRegressed : Verdict::kImproved, worse, "", outcome);
    outcome.suspect = worse;
  } else if (outcome.baseline.value != outcome.contender.value) {
    SetVerdict(Verdict::kInconclusive, false, "", outcome);
    const double worsening = (higher ? -1 : 1) * (Median(after) - Median(before));
    outcome.suspect = outcome.looks_worse = worsening > policy.threshold * std::abs(Median(before));
  }
  return true;
}

// Decides what needs no statistics, such as a failure. Returns whether the case is left to judge.
bool OpenCase(const Case& benchmark, Outcome& outcome) {
  const Policy& policy = benchmark.policy;
  outcome.name = benchmark.name;
  outcome.threshold = policy.threshold;
  outcome.baseline = LevelOf(benchmark.baseline, benchmark);
  outcome.contender = LevelOf(benchmark.contender, benchmark);
  if (policy.counter != kRealTime) outcome.counter = policy.counter;
  outcome.higher_is_better = policy.better == Better::kHigher;
  outcome.by_usual_time = benchmark.CounterOf(Measure::kUsual) == kUsualTime;
  outcome.is_reference = benchmark.is_reference;
  outcome.choice = DescribeChangedChoice(benchmark);
  if (!HasAny(benchmark.baseline) && !HasAny(benchmark.contender)) return false;
  if (!DecideByStatus(benchmark, outcome)) return false;
  const bool on_time = policy.counter == kRealTime || policy.counter == kCpuTime;
  if (on_time && (HasNoWork(benchmark.baseline) || HasNoWork(benchmark.contender))) {
    if (outcome.verdict == Verdict::kUnchanged) outcome.verdict = Verdict::kNoWork;
    return false;
  }
  return outcome.counter.empty() || !DecideWithoutRatio(benchmark, outcome);
}

// Empty unless both sides have that measure.
std::optional<Samples> SamplesOf(const Case& benchmark, Measure measure) {
  const std::string_view counter = benchmark.CounterOf(measure);
  if (counter.empty()) return std::nullopt;
  Samples samples{.name = benchmark.name,
                  .baseline = Oriented(benchmark.baseline, benchmark.policy, counter),
                  .contender = Oriented(benchmark.contender, benchmark.policy, counter),
                  .noise = Oriented(benchmark.noise, benchmark.policy, counter),
                  .threshold = ThresholdOf(measure, benchmark.policy.threshold),
                  .counts = benchmark.counts,
                  .is_reference = benchmark.is_reference};
  if (Present(samples.baseline).empty() || Present(samples.contender).empty()) return std::nullopt;

  // A side without repetitions is taken to spread like the other.
  const double before = samples.baseline_spread = SpreadOf(benchmark.baseline, counter);
  const double after = SpreadOf(benchmark.contender, counter);
  samples.repetition_spread =
      std::hypot(std::isnan(before) ? after : before, std::isnan(after) ? before : after);
  if (measure != Measure::kUsual) {
    samples.repetition_spread = measure == Measure::kP95 ? kUnknownTailSpread : kUnknownSpread;
  } else if (counter == kUsualTime && std::isnan(samples.repetition_spread)) {
    samples.repetition_spread = kUnknownSpread;
  }
  return samples;
}

// `first` is the number of the side's first launch.
SideLevel LevelWithout(std::span<const Outlier> outliers, Case::Results side, std::size_t first,
                       const Case& benchmark) {
  std::vector<const Row*> kept(side.begin(), side.end());
  for (const Outlier& outlier : outliers) {
    if (outlier.launch >= first && outlier.launch < first + kept.size()) {
      kept[outlier.launch - first] = nullptr;
    }
  }
  return LevelOf(kept, benchmark);
}

void ApplyEstimate(Estimate estimate, const Case& benchmark, std::span<const Samples> suite,
                   Outcome& outcome) {
  const Policy& policy = benchmark.policy;
  if (!estimate.outliers.empty()) {
    outcome.baseline = LevelWithout(estimate.outliers, benchmark.baseline, 0, benchmark);
    outcome.contender =
        LevelWithout(estimate.outliers, benchmark.contender, benchmark.baseline.size(), benchmark);
  }
  outcome.fails_gate = estimate.verdict == Verdict::kRegressed;
  if (outcome.verdict == Verdict::kUnchanged || outcome.fails_gate) {
    outcome.verdict = estimate.verdict;
  }
  const double change = policy.better == Better::kHigher ? -estimate.change : estimate.change;
  outcome.suspect = estimate.suspect;
  outcome.looks_worse = estimate.looks_worse;
  outcome.change = std::expm1(change);
  outcome.low = std::expm1(change - estimate.half_width);
  outcome.high = std::expm1(change + estimate.half_width);
  outcome.noise_known = estimate.noise_known;
  outcome.more_launches = estimate.more_launches;
  outcome.error = estimate.error;
  outcome.detectable = estimate.detectable;
  outcome.outliers = std::move(estimate.outliers);
  if (!estimate.host) return;
  outcome.following = {.raw_change = outcome.contender.value / outcome.baseline.value - 1};
  for (const auto& [reference, slope] : estimate.host->slopes) {
    outcome.following->slopes.emplace_back(suite[reference].name.text(), slope);
  }
}

}  // namespace

std::string Outcome::InWords(double share) const {
  return counter.empty() ? FormatChangeInWords(share)
                         : FormatChangeInWords(share, "higher", "lower");
}

std::string_view Case::CounterOf(Measure measure) const {
  if (policy.counter != kRealTime) {
    return measure == Measure::kUsual ? std::string_view(policy.counter) : "";
  }
  if (measure == Measure::kMean) return kMeanTime;
  if (measure == Measure::kP95) return kP95Ms;
  // The usual time is below the median, so the one must never be held against the other.
  const auto lacks_slices = [](const Row* result) {
    return !std::isnan(Measured(result)) && std::isnan(result->usual_seconds);
  };
  const bool in_slices = std::ranges::none_of(baseline, lacks_slices) &&
                         std::ranges::none_of(contender, lacks_slices) &&
                         std::ranges::none_of(noise, lacks_slices);
  if (measure == Measure::kUsual) return in_slices ? kUsualTime : kRealTime;
  return in_slices ? kRealTime : "";
}

std::vector<double> Oriented(Case::Results results, const Policy& policy,
                             std::string_view counter) {
  std::vector<double> logarithms =
      Logarithms(results, counter.empty() ? std::string_view(policy.counter) : counter);
  for (double& value : logarithms) value = policy.better == Better::kHigher ? -value : value;
  return logarithms;
}

Policy PolicyOf(const Track& track, Policy defaults) {
  defaults.threshold = std::max(defaults.threshold, track.least_threshold);
  if (const CounterInfo* judged = JudgedCounter(track)) {
    defaults.counter = judged->name;
    defaults.better = judged->better;
  }
  return defaults;
}

std::vector<Outcome> JudgeCases(std::span<const Case> cases, const Design& design,
                                const Preparation& prepare) {
  std::vector<Outcome> outcomes(cases.size());
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (OpenCase(cases[i], outcomes[i])) open.push_back(i);
  }
  for (const Measure measure : kMeasures) {
    std::vector<Samples> suite;
    std::vector<std::size_t> judged;
    for (const std::size_t i : open) {
      std::optional<Samples> samples = SamplesOf(cases[i], measure);
      if (!samples) continue;
      prepare(i, measure, suite.emplace_back(std::move(*samples)));
      judged.push_back(i);
    }
    std::vector<Estimate> estimates = Judge(suite, SweepsOf(suite), DesignFor(measure, design));
    for (std::size_t k = 0; k < judged.size(); ++k) {
      Outcome& outcome = outcomes[judged[k]];
      if (measure == Measure::kUsual) {
        ApplyEstimate(std::move(estimates[k]), cases[judged[k]], suite, outcome);
      } else {
        ApplyStall(measure, estimates[k], outcome);
      }
    }
  }
  return outcomes;
}

bool HasAny(Case::Results results) {
  return std::ranges::any_of(results, [](const Row* result) { return result != nullptr; });
}

void SetVerdict(Verdict verdict, bool fails, std::string_view note, Outcome& outcome) {
  outcome.verdict = verdict;
  outcome.fails_gate = fails;
  AddNote(note, outcome);
}

void AddNote(std::string_view note, Outcome& outcome) {
  if (!note.empty()) outcome.note.append(outcome.note.empty() ? "" : "; ").append(note);
}

}  // namespace rankbench::compare
