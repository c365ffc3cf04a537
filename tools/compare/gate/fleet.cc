#include "rankbench/tools/compare/gate/fleet.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/gate/limits.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/parallel.h"

namespace rankbench::compare {
namespace {

// The hosts that tell a host's noise. More would add little, and take quadratic time.
constexpr std::size_t kMostPeers = 64;

template <typename Values>
auto AtIndices(const Values& values, std::span<const std::size_t> indices) {
  std::vector<typename Values::value_type> picked;
  picked.reserve(indices.size());
  for (const std::size_t index : indices) picked.push_back(values[index]);
  return picked;
}

// One launch cannot be told from an outlier, real noise has longer tails than the test assumes, and
// a fleet gives it many tries. So a change under kPlainChange has to be twice the detectable one.
bool IsWeak(const Outcome& outcome) {
  const double size = std::abs(std::log1p(outcome.change));
  return size < std::log1p(kPlainChange) && !(size > 2 * outcome.detectable);
}

// Hosts that became much slower would otherwise pass for each other's noise. They are the slower
// half or less, beyond a gap of over twice the range of the rest. A benchmark that varies by 15%
// between launches often shows a gap of 20% by chance, so it must also be over 35%.
void LeaveOutSlowHosts(std::vector<double>& changes) {
  std::vector<double> sorted = Present(changes);
  std::ranges::sort(sorted);
  for (std::size_t rest = std::max<std::size_t>((sorted.size() + 1) / 2, 2); rest < sorted.size();
       ++rest) {
    const double gap = sorted[rest] - sorted[rest - 1];
    if (gap <= std::max(std::log(1.35), 2 * (sorted[rest - 1] - sorted.front()))) continue;
    std::ranges::replace_if(
        changes, [&](double change) { return change >= sorted[rest]; }, kAbsent);
    return;
  }
}

// Whether the host fails in a way that the outcome of the whole fleet does not tell already.
bool StandsOut(const Outcome& host, const Outcome& fleet, bool all_hosts_fail) {
  if (!fleet.fails_gate || host.verdict != fleet.verdict) return true;
  if (host.verdict != Verdict::kRegressed || host.breaks_limit || fleet.breaks_limit) {
    return !all_hosts_fail;
  }
  const double excess = std::abs(std::log1p(host.change)) - std::abs(std::log1p(fleet.change));
  return excess > std::log1p(kPlainChange);
}

void AddHosts(std::vector<Outcome> failing, bool all_hosts_fail, Outcome& outcome) {
  std::erase_if(failing,
                [&](const Outcome& host) { return !StandsOut(host, outcome, all_hosts_fail); });
  if (failing.empty()) return;
  outcome.only_on_hosts = !outcome.fails_gate;
  if (outcome.only_on_hosts) {
    outcome.verdict = std::ranges::min(failing, {}, &Outcome::verdict).verdict;
  }
  outcome.fails_gate = true;
  outcome.suspect |= outcome.verdict == Verdict::kRegressed;
  std::vector<std::string> names;
  names.reserve(failing.size());
  for (const Outcome& host : failing) {
    const bool by_change = !std::isnan(host.change) && !host.breaks_limit;
    names.push_back(by_change ? Format("{} ({})", host.host, FormatChange(host.change))
                              : host.host);
  }
  AddNote("on " + Excerpt(Join(names, ", "), 200), outcome);
  outcome.on_hosts = std::move(failing);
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
  std::size_t before = 0;
  std::size_t after = 0;
  for (auto& [name, host] : by_name) {
    if (name.empty()) continue;
    host.name = name;
    if (host.on_both_sides()) {
      ++pairs;
      before += host.baseline.size();
      after += host.contender.size();
    }
    hosts_.push_back(std::move(host));
  }
  paired_ = pairs > 1 && 2 * before > baseline.size() && 2 * after > contender.size();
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
Matrix Fleet::HostChangesOf(std::span<const Case> cases) const {
  Matrix changes;
  for (const Case& benchmark : cases) {
    const std::vector<double> baseline = Oriented(benchmark.baseline, benchmark.policy);
    const std::vector<double> contender = Oriented(benchmark.contender, benchmark.policy);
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
                                      const Matrix& changes, const Design& design) const {
  const Host& host = hosts_[index];
  std::vector<std::vector<const Row*>> results;  // What the cases of this host point into.
  results.reserve(2 * cases.size());
  std::vector<Case> own(cases.begin(), cases.end());
  for (Case& benchmark : own) {
    benchmark.baseline = results.emplace_back(AtIndices(benchmark.baseline, host.baseline));
    benchmark.contender = results.emplace_back(AtIndices(benchmark.contender, host.contender));
    benchmark.noise = {};
  }
  std::vector<Outcome> outcomes(own.size());
  if (paired_ && host.on_both_sides()) {
    outcomes = JudgeCases(own, design, [&](std::size_t i, Samples& samples) {
      for (std::size_t peer = 1; peer < std::min(hosts_.size(), kMostPeers + 1); ++peer) {
        samples.noise.push_back(changes[i][(index + peer) % hosts_.size()]);
      }
    });
  }
  for (std::size_t i = 0; i < own.size(); ++i) {
    Outcome& outcome = outcomes[i];
    const bool is_guess =
        std::min(host.baseline.size(), host.contender.size()) == 1 && IsWeak(outcome);
    // What fails without a baseline on this host is for the whole fleet's outcome to judge.
    if (is_guess || !HasAny(own[i].baseline)) outcome = {};
    outcome.name = own[i].name;
    outcome.parts = own[i].parts;
    outcome.host = host.name;
    if (HasAny(own[i].contender)) ApplyLimits(own[i], outcome);
  }
  return outcomes;
}

void Fleet::JudgeHosts(std::span<const Case> cases, Design design,
                       std::span<Outcome> outcomes) const {
  const auto judged = static_cast<std::size_t>(
      std::ranges::count_if(hosts_, [](const Host& host) { return !host.contender.empty(); }));
  if (judged < 2) return;
  design.alpha /= static_cast<double>(judged);  // Bonferroni's correction for the hosts.
  const Matrix changes = paired_ ? HostChangesOf(cases) : Matrix();
  std::vector<std::vector<Outcome>> by_host(hosts_.size());
  ForEachInParallel(hosts_.size(), [&](std::size_t host) {
    by_host[host] = JudgeHost(host, cases, changes, design);
  });
  for (std::size_t i = 0; i < cases.size(); ++i) {
    std::vector<Outcome> failing;
    for (std::vector<Outcome>& host : by_host) {
      if (host[i].fails_gate) failing.push_back(std::move(host[i]));
    }
    const bool all_hosts_fail = failing.size() == judged;
    AddHosts(std::move(failing), all_hosts_fail, outcomes[i]);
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

Warnings Fleet::Caveats() const {
  Warnings caveats;
  for (const auto& [side, launches] :
       {std::pair("baseline", &Host::baseline), std::pair("contender", &Host::contender)}) {
    std::vector<std::string> names;
    for (const Host& host : hosts_) {
      if (paired_ && (host.*launches).empty()) names.push_back(host.name);
    }
    if (names.empty()) continue;
    caveats.push_back(Format("the {} has no launch of {}: {}", side, Count(names.size(), "host"),
                             Excerpt(Join(names, ", "), 500)));
  }
  return caveats;
}

}  // namespace rankbench::compare
