#include "rankbench/tools/compare/gate/fleet.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/judge/peers.h"
#include "rankbench/tools/compare/gate/limits.h"
#include "rankbench/tools/compare/gate/stalls.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/parallel.h"

namespace rankbench::compare {
namespace {

// The hosts that tell a host's noise. More would add little, and take quadratic time.
constexpr std::size_t kMostPeers = 64;

// The size of what a host's verdict rests on, as a logarithm, and how well that is known.
struct Evidence {
  explicit Evidence(const Outcome& outcome) {
    // A stall strikes single launches often, so it must be this much over its threshold.
    constexpr double kLoneStall = 1;
    // By Measure. On an H200, one launch's mean moved by up to 34% more than its usual time.
    constexpr auto kDoubtful = std::to_array<double>({kPlainChange, kPlainChange, 0.45, 2});
    if (const auto& stall = outcome.stall; stall && stall->decides) {
      size = std::log1p(stall->change);
      plain = std::log1p(ThresholdOf(stall->measure, outcome.threshold)) + std::log1p(kLoneStall);
      doubtful = std::log1p(kDoubtful.at(static_cast<std::size_t>(stall->measure)));
      error = stall->error;
      return;
    }
    size = std::abs(std::log1p(outcome.change));
    plain = std::min(std::log1p(kPlainChange), 2 * outcome.detectable);
    error = outcome.error;
  }

  double size;
  double plain;  // The size that counts even in a single launch.
  double doubtful = std::log1p(kPlainChange);
  double error;
};

// One launch cannot be told from an outlier, real noise has longer tails than the test assumes, and
// a fleet gives it many tries. So with one launch, a change under kPlainChange has to be twice the
// detectable one. That caution could hide a host which is 30% slower, so a host that is not
// confirmed still looks worse if it is plainly slower and far from how the other hosts changed.
void WeighHost(bool has_one_launch, Outcome& outcome) {
  constexpr double kErrorsOff = 4;
  const Evidence evidence(outcome);
  const bool was_worse = outcome.looks_worse || outcome.verdict == Verdict::kRegressed;
  if (has_one_launch && outcome.verdict == Verdict::kRegressed && evidence.size < evidence.plain) {
    SetVerdict(Verdict::kInconclusive, false, "", outcome);
  }
  // One other host tells no noise, and so excuses nothing.
  const bool stands_out = outcome.noise_known ? evidence.size > evidence.doubtful &&
                                                    evidence.size > kErrorsOff * evidence.error
                                              : was_worse;
  outcome.looks_worse = outcome.verdict == Verdict::kInconclusive && outcome.suspect && stands_out;
}

// Launches that are far slower widen the host's own interval, and so would hide themselves. A fleet
// gives chance many tries, so this asks more than HasSlowLaunches does of a single host. It can
// miss a host that is up to 75% slower in some of its launches only.
void DoubtSlowLaunches(const Case& own, Outcome& outcome) {
  constexpr double kFarSlower = 0.75;
  if (outcome.verdict != Verdict::kInconclusive) return;
  const std::string_view counter = own.CounterOf(Measure::kUsual);
  const std::vector<double> before = Present(Oriented(own.baseline, own.policy, counter));
  const std::vector<double> after = Present(Oriented(own.contender, own.policy, counter));
  if (before.empty()) return;
  const double bound = std::ranges::max(before) +
                       std::max(std::log1p(kFarSlower), 2 * std::log1p(outcome.threshold));
  const auto slow = std::ranges::count_if(after, [&](double value) { return value > bound; });
  if (std::cmp_greater(slow, std::max<std::size_t>(MostOutliers(after.size()), 1))) {
    outcome.suspect = outcome.looks_worse = true;
  }
}

// With few hosts the noise is too poorly known to confirm any one benchmark after the correction.
// But chance does not put most of a host's benchmarks far off at once.
void ConfirmIfMostAgree(std::span<Outcome> outcomes) {
  const auto slower = static_cast<std::size_t>(std::ranges::count_if(
      outcomes, [](const Outcome& each) { return each.looks_worse || each.fails_gate; }));
  const auto judged = static_cast<std::size_t>(
      std::ranges::count_if(outcomes, [](const Outcome& each) { return each.noise_known; }));
  if (judged < kSmallestSuite || 2 * slower <= judged) return;
  for (Outcome& outcome : outcomes) {
    if (!std::exchange(outcome.looks_worse, false)) continue;
    SetVerdict(Verdict::kRegressed, true, "", outcome);
  }
}

// A host without a baseline is judged only as one of the fleet. If all its launches were set aside
// there as slow, nothing else would speak of it. `first` is the number of the contender's first.
void DoubtIfSetAside(const Outcome& fleet, std::size_t first, std::span<const std::size_t> launches,
                     Outcome& host) {
  if (host.fails_gate) return;
  double least = kAbsent;
  for (const std::size_t launch : launches) {
    const auto outlier = std::ranges::find(fleet.outliers, first + launch, &Outlier::launch);
    if (outlier == fleet.outliers.end()) return;
    least = std::fmin(least, outlier->distance);
  }
  if (least < std::log1p(kPlainChange)) return;
  SetVerdict(Verdict::kInconclusive, false, "", host);
  host.looks_worse = true;
  host.counter = fleet.counter;
  host.higher_is_better = fleet.higher_is_better;
  host.change = std::expm1(fleet.higher_is_better ? -least : least);
  host.baseline.speed = {fleet.contender.seconds};
  host.contender.speed = {fleet.contender.seconds * std::exp(least)};
}

PeerStandard StandardOfChanges(std::span<const double> changes) {
  return StandardOf(changes, std::log1p(kDoubtfulChange), Healthy::kSome);
}

// Hosts that became much slower would otherwise pass for each other's noise.
void LeaveOutSlowHosts(std::vector<double>& changes) {
  const double limit = StandardOfChanges(changes).limit;
  std::ranges::replace_if(changes, [&](double change) { return change > limit; }, kAbsent);
}

double Worsening(const Outcome& outcome) {
  return (outcome.higher_is_better ? -1 : 1) * std::log1p(outcome.change);
}

// Whether the host fails in a way that the outcome of the whole fleet does not tell already.
bool StandsOut(const Outcome& host, const Outcome& fleet, bool all_hosts_fail,
               double healthy_change) {
  if (!host.fails_gate) return !fleet.fails_gate && !fleet.looks_worse;
  if (!fleet.fails_gate || host.verdict != fleet.verdict) return true;
  if (host.verdict != Verdict::kRegressed || host.breaks_limit || fleet.breaks_limit) {
    return !all_hosts_fail;
  }
  // If some hosts are well, the fleet's change is only the slow ones' diluted.
  const bool some_are_well = healthy_change < std::log1p(fleet.threshold);
  const double usual = some_are_well ? healthy_change : Worsening(fleet);
  return Worsening(host) - usual > std::log1p(kPlainChange);
}

// `hosts` are the outcomes of one case on each host that the contender has.
void AddHosts(std::vector<Outcome> hosts, Outcome& outcome) {
  const bool all_hosts_fail = std::ranges::all_of(hosts, &Outcome::fails_gate);
  std::vector<double> changes(hosts.size());
  std::ranges::transform(hosts, changes.begin(), Worsening);
  const double healthy_change = std::fmax(0, StandardOfChanges(changes).level);
  std::erase_if(hosts, [&](const Outcome& host) {
    return !(host.fails_gate || host.looks_worse) ||
           !StandsOut(host, outcome, all_hosts_fail, healthy_change);
  });
  if (hosts.empty()) return;
  const bool fails = std::ranges::any_of(hosts, &Outcome::fails_gate);
  // Beside a host that fails, a doubt without any known noise would only accuse the innocent.
  std::erase_if(
      hosts, [&](const Outcome& host) { return fails && !host.fails_gate && !host.noise_known; });
  outcome.only_on_hosts = !outcome.fails_gate;
  if (outcome.only_on_hosts && (fails || outcome.verdict > Verdict::kMissing)) {
    outcome.verdict = std::ranges::min(hosts, {}, &Outcome::verdict).verdict;
  }
  outcome.fails_gate |= fails;
  outcome.looks_worse = !outcome.fails_gate;
  outcome.suspect |= outcome.verdict == Verdict::kRegressed || outcome.looks_worse;
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const Outcome& host : hosts) {
    const bool by_change = !std::isnan(host.change) && !host.breaks_limit && !host.stall;
    names.push_back(by_change ? Format("{} ({})", host.host, host.InWords(host.change))
                              : host.host);
  }
  AddNote("on " + Excerpt(Join(names, ", "), 200), outcome);
  outcome.on_hosts = std::move(hosts);
}

}  // namespace

Fleet::Fleet(const Launches& baseline, const Launches& contender)
    : baseline_(baseline), contender_(contender) {
  std::map<std::string, Host, decltype(&NaturalLess)> by_name(&NaturalLess);
  for (std::size_t i = 0; i < baseline.size(); ++i) {
    by_name[HostOf(*baseline[i])].baseline.push_back(i);
  }
  for (std::size_t i = 0; i < contender.size(); ++i) {
    by_name[HostOf(*contender[i])].contender.push_back(i);
  }
  std::size_t pairs = 0;
  std::size_t after = 0;
  for (auto& [name, host] : by_name) {
    if (name.empty()) continue;
    host.name = name;
    if (host.on_both_sides()) {
      ++pairs;
      after += host.contender.size();
    }
    hosts_.push_back(std::move(host));
  }
  // A pool of runners shares some names between the sides by chance, but does not shrink.
  const bool has_shrunk =
      std::ranges::count_if(hosts_, [](const Host& host) { return host.contender.empty(); }) >
      std::ranges::count_if(hosts_, [](const Host& host) { return host.baseline.empty(); });
  same_fleet_ = 2 * after > contender.size() || (pairs > 0 && has_shrunk);
  paired_ = same_fleet_ && pairs > 1;
}

// A host's level is the mean of its two sides' medians, each less that side's median over the
// fleet. H levels take H - 1 degrees of freedom, which makes this the paired t test.
void Fleet::RemoveHostLevels(Samples& samples) const {
  if (!paired_) return;
  const double fleet = MedianOfPresent(samples.baseline) + MedianOfPresent(samples.contender);
  double levels = 0;
  for (const Host& host : hosts_) {
    const double own = MedianOfPresent(AtIndices(samples.baseline, host.baseline)) +
                       MedianOfPresent(AtIndices(samples.contender, host.contender));
    if (std::isnan(own)) continue;
    for (const std::size_t i : host.baseline) samples.baseline[i] -= (own - fleet) / 2;
    for (const std::size_t i : host.contender) samples.contender[i] -= (own - fleet) / 2;
    ++levels;
  }
  samples.fitted += std::max(0.0, levels - 1);
}

// The change between n and m launches has the variance s^2 (1/n + 1/m).
Matrix Fleet::HostChangesOf(std::span<const Case> cases, Measure measure) const {
  Matrix changes;
  for (const Case& benchmark : cases) {
    const std::string_view counter = benchmark.CounterOf(measure);
    const std::vector<double> baseline = Oriented(benchmark.baseline, benchmark.policy, counter);
    const std::vector<double> contender = Oriented(benchmark.contender, benchmark.policy, counter);
    std::vector<double> own;
    std::vector<double> weights;
    for (const Host& host : hosts_) {
      const std::vector<double> before = Present(AtIndices(baseline, host.baseline));
      const std::vector<double> after = Present(AtIndices(contender, host.contender));
      const auto n = static_cast<double>(before.size());
      const auto m = static_cast<double>(after.size());
      own.push_back(n * m > 0 ? Mean(after) - Mean(before) : kAbsent);
      weights.push_back(n * m > 0 ? 1 / n + 1 / m : 1);
    }
    LeaveOutSlowHosts(own);
    const double common = MedianOfPresent(own);
    for (std::size_t i = 0; i < own.size(); ++i) own[i] = (own[i] - common) / std::sqrt(weights[i]);
    changes.push_back(std::move(own));
  }
  return changes;
}

// How the other hosts changed tells the noise, as the launches of --noise otherwise do.
std::vector<Outcome> Fleet::JudgeHost(std::size_t index, std::span<const Case> cases,
                                      std::span<const Matrix> changes, const Design& design) const {
  const Host& host = hosts_[index];
  std::vector<std::vector<const Row*>> results;  // What the cases of this host point into.
  results.reserve(2 * cases.size());
  std::vector<Case> own(cases.begin(), cases.end());
  for (Case& benchmark : own) {
    benchmark.baseline = results.emplace_back(AtIndices(benchmark.baseline, host.baseline));
    benchmark.contender = results.emplace_back(AtIndices(benchmark.contender, host.contender));
    benchmark.noise = {};
    // The other hosts' changes hold their drift, and a host that itself became slower is the news.
    benchmark.is_reference = false;
  }
  std::vector<Outcome> outcomes(own.size());
  if (paired_ && host.on_both_sides()) {
    outcomes = JudgeCases(own, design, [&](std::size_t i, Measure measure, Samples& samples) {
      const std::vector<double>& others = changes[static_cast<std::size_t>(measure)][i];
      for (std::size_t peer = 1; peer < std::min(hosts_.size(), kMostPeers + 1); ++peer) {
        samples.noise.push_back(others[(index + peer) % hosts_.size()]);
      }
    });
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    Outcome& outcome = outcomes[i];
    WeighHost(std::min(host.baseline.size(), host.contender.size()) == 1, outcome);
    DoubtSlowLaunches(own[i], outcome);
    // What fails without a baseline on this host is for the whole fleet's outcome to judge.
    if (!HasAny(own[i].baseline)) outcome = {};
    outcome.name = own[i].name;
    outcome.host = host.name;
    if (HasAny(own[i].contender)) ApplyLimits(own[i], outcome);
  }
  ConfirmIfMostAgree(outcomes);
  return outcomes;
}

void Fleet::JudgeHosts(std::span<const Case> cases, Design design,
                       std::span<Outcome> outcomes) const {
  const auto judged = static_cast<std::size_t>(
      std::ranges::count_if(hosts_, [](const Host& host) { return !host.contender.empty(); }));
  if (judged < 2) return;
  design.alpha /= static_cast<double>(judged);  // Bonferroni's correction for the hosts.
  std::vector<Matrix> changes;                  // By measure.
  changes.reserve(kMeasures.size());
  for (const Measure measure : kMeasures) {
    changes.push_back(paired_ ? HostChangesOf(cases, measure) : Matrix());
  }
  std::vector<std::vector<Outcome>> by_host(hosts_.size());
  ForEachInParallel(hosts_.size(), [&](std::size_t host) {
    by_host[host] = JudgeHost(host, cases, changes, design);
  });
  for (std::size_t i = 0; i < cases.size(); ++i) {
    std::vector<Outcome> hosts;
    for (std::size_t host = 0; host < hosts_.size(); ++host) {
      if (hosts_[host].contender.empty()) continue;
      Outcome& own = hosts.emplace_back(std::move(by_host[host][i]));
      if (!paired_ || !hosts_[host].on_both_sides()) {
        DoubtIfSetAside(outcomes[i], baseline_.size(), hosts_[host].contender, own);
      }
    }
    AddHosts(std::move(hosts), outcomes[i]);
  }
}

std::vector<HostChanges> Fleet::ContextChanges() const {
  std::vector<HostChanges> all;
  for (const Host& host : hosts_) {
    if (!paired_ || !host.on_both_sides()) continue;
    all.push_back({host.name, DiffContexts(MergeContexts(AtIndices(baseline_, host.baseline)),
                                           MergeContexts(AtIndices(contender_, host.contender)))});
  }
  return all;
}

std::vector<std::string> Fleet::HostsWithout(std::vector<std::size_t> Host::* side) const {
  std::vector<std::string> names;
  for (const Host& host : hosts_) {
    if (same_fleet_ && (host.*side).empty()) names.push_back(host.name);
  }
  return names;
}

}  // namespace rankbench::compare
