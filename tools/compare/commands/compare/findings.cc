#include <algorithm>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/commands/compare/report.h"
#include "rankbench/tools/compare/commands/compare/wording.h"
#include "rankbench/tools/compare/gate/stalls.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

bool RestsOnStall(const Outcome& outcome) { return outcome.stall && outcome.stall->decides; }

// Outcomes that one sentence can describe have one key.
class FoldingKeys {
 public:
  FoldingKeys(const Comparison& comparison, std::span<const Outcome> outcomes)
      : comparison_(comparison), outcomes_(outcomes) {}

  std::optional<int> operator()(std::size_t index) {
    const Outcome& outcome = outcomes_[index];
    if (outcome.only_on_hosts) return std::nullopt;
    if (outcome.verdict > Verdict::kImproved && !comparison_.Fails(outcome) &&
        !outcome.looks_worse) {
      return std::nullopt;
    }
    const bool by_change = !std::isnan(outcome.change) && !outcome.breaks_limit && !outcome.stall &&
                           outcome.verdict != Verdict::kFailed &&
                           outcome.verdict != Verdict::kMissing;
    const std::string key = Format(
        "{} {} {} {} {}", NameOf(outcome.verdict), comparison_.Fails(outcome), outcome.looks_worse,
        outcome.counter,
        by_change ? outcome.choice : '.' + (outcome.stall ? DescribeStall(outcome) : outcome.note));
    return numbers_.try_emplace(key, static_cast<int>(numbers_.size())).first->second;
  }

 private:
  const Comparison& comparison_;
  std::span<const Outcome> outcomes_;
  std::map<std::string, int> numbers_;
};

// How far a stretch has `moved`, or else how much worse it looks.
std::string DescribeMove(std::span<const Outcome> outcomes, std::span<const std::size_t> stretch,
                         bool moved) {
  const Outcome& first = outcomes[stretch.front()];
  std::vector<double> changes;
  for (const std::size_t index : stretch) changes.push_back(outcomes[index].change);
  std::string what = first.counter.empty() ? DescribeChanges(changes)
                                           : Format("{} {}", first.counter,
                                                    DescribeChanges(changes, "higher", "lower"));
  if (!first.choice.empty()) what += ", " + first.choice;
  if (first.stall) what += ", and " + DescribeStall(first);
  if (moved) return what;
  if (!first.note.empty() && std::abs(first.change) <= first.threshold) {
    return "inconclusive: " + Excerpt(first.note, 300);
  }
  // Its interval then reaches past zero, so the mean of the launches is not what looks worse.
  const bool is_uneven = first.low * first.high < 0 && first.noise_known && !first.is_reference;
  return (is_uneven ? "inconclusive, but some launches are far worse: on average "
                    : "inconclusive, but it looks ") +
         what;
}

std::string DescribeWhat(const Comparison& comparison, std::span<const Outcome> outcomes,
                         std::span<const std::size_t> stretch) {
  const Outcome& first = outcomes[stretch.front()];
  const bool moved = first.verdict == Verdict::kRegressed || first.verdict == Verdict::kImproved;
  if (first.breaks_limit) return first.note;
  if (moved && std::isnan(first.change)) {
    return Format("{} {:g} -> {:g}", first.counter, first.baseline.value, first.contender.value);
  }
  if (RestsOnStall(first)) {
    return Format("{}{}, and its usual time {}", moved ? "" : "inconclusive, but ",
                  DescribeStall(first), FormatChange(first.change));
  }
  if (moved || first.looks_worse) return DescribeMove(outcomes, stretch, moved);
  std::string what(NameOf(first.verdict));
  if (!comparison.Fails(first)) what += ", which does not fail the gate";
  return first.note.empty() ? what : Format("{}: {}", what, Excerpt(first.note, 300));
}

void AddFolded(const Comparison& comparison, const std::vector<Outcome>& outcomes,
               const ShortNames& names, const std::string& prefix, List& findings) {
  Sweeps stretches = FoldNeighbours(SweepsOf(outcomes), FoldingKeys(comparison, outcomes));
  const auto order = [&](const std::vector<std::size_t>& stretch) {
    const auto size = [&](std::size_t index) {
      const double change = outcomes[index].change;
      return std::isnan(change) ? 0 : std::abs(change);
    };
    return std::pair(outcomes[stretch.front()].verdict, -size(std::ranges::max(stretch, {}, size)));
  };
  std::ranges::stable_sort(stretches, {}, order);
  for (const auto& stretch : stretches) {
    const Outcome& first = outcomes[stretch.front()];
    const Outcome& last = outcomes[stretch.back()];
    const bool time_moved = last.counter.empty() && !RestsOnStall(last) &&
                            !std::isnan(last.change) && !last.breaks_limit &&
                            last.verdict != Verdict::kFailed && last.verdict != Verdict::kMissing;
    const std::string speeds =
        time_moved ? DescribeSpeeds(last.baseline.speed, last.contender.speed) : "";
    const std::string what = DescribeWhat(comparison, outcomes, stretch);
    findings.items.push_back(
        {prefix + names.Describe(first.name, last.name, what, speeds), ToneOf(first.verdict)});
  }
}

void AddHostFindings(const Comparison& comparison, const ShortNames& names, List& findings) {
  std::map<std::string, std::vector<Outcome>, decltype(&NaturalLess)> by_host(&NaturalLess);
  for (const Outcome& outcome : comparison.outcomes) {
    for (const Outcome& on_host : outcome.on_hosts) by_host[on_host.host].push_back(on_host);
  }
  for (const auto& [host, outcomes] : by_host) {
    const std::string prefix = Format("on {}: ", Excerpt(host));
    AddFolded(comparison, outcomes, names, prefix, findings);
    const auto context = std::ranges::find(comparison.host_changes, host, &HostChanges::host);
    if (context == comparison.host_changes.end()) continue;
    std::vector<std::string> changes;
    for (const ContextChange& change : context->changes) changes.push_back(change.Describe());
    findings.items.push_back({prefix + (changes.empty() ? "nothing differs in the context"
                                                        : Excerpt(Join(changes, "; "), 1000))});
  }
}

}  // namespace

List Findings(const Comparison& comparison, const ShortNames& names) {
  List findings;
  for (const Problem& problem : comparison.problems) {
    findings.items.push_back({problem.text, Tone::kBad});
  }
  AddHostFindings(comparison, names, findings);
  AddFolded(comparison, comparison.outcomes, names, "", findings);
  return findings;
}

}  // namespace rankbench::compare
