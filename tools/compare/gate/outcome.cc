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
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

struct Tally {
  std::size_t measured = 0;
  std::size_t failed = 0;
  std::size_t skipped = 0;
  const Row* sample = nullptr;  // One that failed, or else one that was skipped, or else any.

  std::size_t total() const { return measured + failed + skipped; }
};

Tally TallyOf(Case::Results results) {
  Tally tally;
  for (const Row* result : results) {
    if (result == nullptr) continue;
    ++(result->status == Status::kMeasured ? tally.measured
       : result->status == Status::kFailed ? tally.failed
                                           : tally.skipped);
    if (tally.sample == nullptr || result->status > tally.sample->status) tally.sample = result;
  }
  return tally;
}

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
  const std::string_view counter = benchmark.policy.counter;
  const std::vector<double> times = ValuesOf(results, kRealTime);
  if (times.empty()) return {};
  SideLevel level{.seconds = TypicalValue(results, kRealTime)};
  const double factor = times.size() > 1 ? 1 : 1 + SpreadOf(results, kRealTime);
  level.low_seconds = std::ranges::min(times) / factor;
  level.high_seconds = std::ranges::max(times) * factor;
  level.value = counter == kRealTime ? level.seconds : TypicalValue(results, counter);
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

// Whether a larger share of the contender's launches has the fault than of the baseline's.
bool IsMoreOften(std::size_t Tally::* fault, const Tally& before, const Tally& after) {
  return after.*fault * before.total() > before.*fault * after.total();
}

void DecideFailed(const Tally& before, const Tally& after, const Policy& policy, Outcome& outcome) {
  const bool is_new =
      before.failed == 0 || (before.measured > 0 && IsMoreOften(&Tally::failed, before, after));
  SetVerdict(Verdict::kFailed, is_new && !policy.may_fail, after.sample->note, outcome);
  if (after.failed < after.total()) {
    AddNote(Format("in {} of {} launches", after.failed, after.total()), outcome);
  }
  if (before.failed > 0) AddNote("failed in the baseline too", outcome);
}

void DecideNotRun(const Tally& before, const Tally& after, const Policy& policy, Outcome& outcome) {
  const bool excused = policy.may_be_missing || (after.skipped == 0 && policy.may_be_absent);
  if (before.measured > 0) {
    SetVerdict(Verdict::kMissing, !excused,
               after.skipped > 0 ? "now skipped: " + after.sample->note : "", outcome);
  } else if (after.skipped + before.skipped > 0) {
    SetVerdict(Verdict::kSkipped, false, (after.skipped > 0 ? after : before).sample->note,
               outcome);
  } else {
    SetVerdict(Verdict::kMissing, !excused, "failed in the baseline", outcome);
  }
}

// Returns whether the times are left to judge. They are even beside a failure that passes the gate,
// which would otherwise hide a regression.
bool DecideByStatus(const Case& benchmark, Outcome& outcome) {
  const Policy& policy = benchmark.policy;
  const Tally before = TallyOf(benchmark.baseline);
  const Tally after = TallyOf(benchmark.contender);
  if (after.failed > 0) {
    DecideFailed(before, after, policy, outcome);
  } else if (after.measured == 0) {
    DecideNotRun(before, after, policy, outcome);
  } else if (before.measured == 0) {
    outcome.verdict = Verdict::kNew;
    if (before.total() > 0) {
      outcome.note = before.failed > 0 ? "failed in the baseline" : "skipped in the baseline";
    }
  } else if (IsMoreOften(&Tally::skipped, before, after)) {
    SetVerdict(Verdict::kMissing, !policy.may_be_missing && !policy.may_fail,
               Format("now skipped in {} of {} launches: {}", after.skipped, after.total(),
                      after.sample->note),
               outcome);
  } else {
    if (before.failed > 0) {
      AddNote(Format("failed in {} of the baseline", Count(before.failed, "launch")), outcome);
    }
    if (after.skipped > 0) {
      AddNote(Format("skipped in {}", Count(after.skipped, "launch")), outcome);
    }
    if (const std::size_t absent = benchmark.contender.size() - after.total(); absent > 0) {
      AddNote(Format("absent from {}", Count(absent, "launch")), outcome);
    }
  }
  return !outcome.fails_gate && before.measured > 0 && after.measured > 0;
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
  const auto [least_before, most_before] = std::ranges::minmax(before);
  const auto [least_after, most_after] = std::ranges::minmax(after);
  if (std::min(least_before, least_after) > 0) return false;
  if (least_after > most_before || most_after < least_before) {
    const bool worse = (least_after > most_before) != (policy.better == Better::kHigher);
    SetVerdict(worse ? Verdict::kRegressed : Verdict::kImproved, worse, "", outcome);
    outcome.suspect = worse;
  } else if (outcome.baseline.value != outcome.contender.value) {
    SetVerdict(Verdict::kInconclusive, false, "", outcome);
  }
  return true;
}

// Decides what needs no statistics, such as a failure. Otherwise returns the samples to judge.
std::optional<Samples> OpenCase(const Case& benchmark, Outcome& outcome) {
  const Policy& policy = benchmark.policy;
  outcome.name = benchmark.name;
  outcome.parts = benchmark.parts;
  outcome.threshold = policy.threshold;
  outcome.baseline = LevelOf(benchmark.baseline, benchmark);
  outcome.contender = LevelOf(benchmark.contender, benchmark);
  if (policy.counter != kRealTime) outcome.counter = policy.counter;
  outcome.is_reference = benchmark.is_reference;
  outcome.choice = DescribeChangedChoice(benchmark);
  if (!HasAny(benchmark.baseline) && !HasAny(benchmark.contender)) return std::nullopt;
  if (!DecideByStatus(benchmark, outcome)) return std::nullopt;
  const bool on_time = policy.counter == kRealTime || policy.counter == kCpuTime;
  if (on_time && (HasNoWork(benchmark.baseline) || HasNoWork(benchmark.contender))) {
    if (outcome.verdict == Verdict::kUnchanged) outcome.verdict = Verdict::kNoWork;
    return std::nullopt;
  }
  if (!outcome.counter.empty() && DecideWithoutRatio(benchmark, outcome)) return std::nullopt;

  // A side without repetitions is taken to spread like the other.
  const double before = SpreadOf(benchmark.baseline, policy.counter);
  const double after = SpreadOf(benchmark.contender, policy.counter);
  return Samples{.parts = benchmark.parts,
                 .baseline = Oriented(benchmark.baseline, policy),
                 .contender = Oriented(benchmark.contender, policy),
                 .noise = Oriented(benchmark.noise, policy),
                 .repetition_spread = std::hypot(std::isnan(before) ? after : before,
                                                 std::isnan(after) ? before : after),
                 .threshold = policy.threshold,
                 .counts = benchmark.counts,
                 .is_reference = benchmark.is_reference};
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

void ApplyEstimate(Estimate estimate, const Case& benchmark, Outcome& outcome) {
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
  outcome.change = std::expm1(change);
  outcome.low = std::expm1(change - estimate.half_width);
  outcome.high = std::expm1(change + estimate.half_width);
  outcome.noise_known = estimate.noise_known;
  outcome.more_launches = estimate.more_launches;
  outcome.error = estimate.error;
  outcome.detectable = estimate.detectable;
  outcome.outliers = std::move(estimate.outliers);
}

}  // namespace

std::vector<Outcome> JudgeCases(std::span<const Case> cases, const Design& design,
                                const std::function<void(std::size_t, Samples&)>& prepare) {
  std::vector<Outcome> outcomes(cases.size());
  std::vector<Samples> suite;
  std::vector<std::size_t> judged;
  suite.reserve(cases.size());
  for (std::size_t i = 0; i < cases.size(); ++i) {
    std::optional<Samples> samples = OpenCase(cases[i], outcomes[i]);
    if (!samples) continue;
    prepare(i, suite.emplace_back(std::move(*samples)));
    judged.push_back(i);
  }
  std::vector<Estimate> estimates = Judge(suite, SweepsOf(suite), design);
  for (std::size_t k = 0; k < judged.size(); ++k) {
    Outcome& outcome = outcomes[judged[k]];
    const std::optional<HostFit> fit = estimates[k].host;
    ApplyEstimate(std::move(estimates[k]), cases[judged[k]], outcome);
    if (!fit) continue;
    outcome.following = {.raw_change = outcome.contender.value / outcome.baseline.value - 1};
    for (const auto& [reference, slope] : fit->slopes) {
      outcome.following->slopes.emplace_back(suite[reference].parts.text(), slope);
    }
  }
  return outcomes;
}

bool HasAny(Case::Results results) {
  return std::ranges::any_of(results, [](const Row* result) { return result != nullptr; });
}

std::vector<double> Oriented(Case::Results results, const Policy& policy) {
  std::vector<double> logarithms = Logarithms(results, policy.counter);
  for (double& value : logarithms) value = policy.better == Better::kHigher ? -value : value;
  return logarithms;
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
