#include "rankbench/tools/compare/commands/history/columns.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "rankbench/common/judge/peers.h"
#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/commands/history/hosts.h"
#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/gate/context.h"
#include "rankbench/tools/compare/gate/stalls.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/model/parallel.h"

namespace rankbench::compare {
namespace {

using Runs = std::vector<std::size_t>;

// The machines that another is held against. More would add little, and take quadratic time.
constexpr std::size_t kMostOtherMachines = 64;

// A benchmark's results without those of the machines that are far from the healthy ones, so that
// odd machines do not make all the others look odd.
std::vector<const Row*> WithoutOddMachines(const Track& track, const std::vector<Runs>& machines,
                                           double threshold) {
  std::vector<const Row*> results = track.results;
  const double sign = PolicyOf(track, {}).better == Better::kHigher ? -1 : 1;
  std::vector<double> levels;
  levels.reserve(machines.size());
  for (const Runs& runs : machines) {
    levels.push_back(sign * std::log(TypicalValue(AtIndices(results, runs), FollowedOf(track))));
  }
  std::ranges::replace_if(levels, [](double level) { return std::isinf(level); }, kAbsent);
  if (Present(levels).size() < 3) return results;
  const PeerStandard standard =
      StandardOf(levels, std::log1p(std::max(threshold, kDoubtfulChange)), Healthy::kSome);
  for (std::size_t machine = 0; machine < machines.size(); ++machine) {
    if (!(std::abs(levels[machine] - standard.level) > standard.limit - standard.level)) continue;
    for (const std::size_t run : machines[machine]) results[run] = nullptr;
  }
  return results;
}

void GoByCounter(const Track& track, const Outcome& outcome, Cell& cell) {
  cell.speed = {outcome.contender.seconds, outcome.contender.value, track.judged->unit};
  cell.against = {outcome.baseline.seconds, outcome.baseline.value, track.judged->unit};
  // From zero, there is no ratio.
  if (!std::isnan(outcome.change) || outcome.verdict != Verdict::kRegressed) return;
  cell.verdict = outcome.verdict;
  cell.reason = DescribeSpeeds(cell.against, cell.speed);
}

class ColumnMaker {
 public:
  ColumnMaker(const Series& series, std::vector<Runs> groups, bool against_fleet, double threshold)
      : series_(series),
        groups_(std::move(groups)),
        against_fleet_(against_fleet),
        hosts_recur_(!against_fleet && !NightsOfFleet(series.runs).empty()),
        threshold_(threshold) {
    for (const auto* tracks : {&series.tracks, &series.hidden_references}) {
      for (const Track& track : *tracks) {
        tracks_.push_back(&track);
        standards_.push_back(against_fleet ? WithoutOddMachines(track, groups_, threshold)
                                           : track.results);
      }
    }
  }

  void Fill(std::size_t index, ValueColumn& column) const {
    const Runs& own = groups_[index];
    Runs reference = ReferenceOf(index);
    Runs judged = own;
    if (hosts_recur_) column.common_hosts = KeepCommonHosts(reference, judged);
    const std::vector<Outcome> outcomes = Judge(reference, judged);
    std::vector<Cell>& cells = column.cells;
    cells.reserve(series_.tracks.size());
    for (std::size_t i = 0; i < series_.tracks.size(); ++i) {
      const Outcome& outcome = outcomes[i];
      Cell& cell = cells.emplace_back(Cell{.speed = outcome.contender.speed,
                                           .against = outcome.baseline.speed,
                                           .raw_change = outcome.RawChange(),
                                           .change = outcome.change,
                                           .low = outcome.low,
                                           .high = outcome.high});
      if (std::isnan(cell.speed.seconds)) cell.verdict = WhyNoTime(i, own);
      if (JudgedCounter(series_.tracks[i]) != nullptr) {
        GoByCounter(series_.tracks[i], outcome, cell);
      }
      if (std::isnan(outcome.change)) continue;
      // `missing` would say here that a run crashed, and this one only skipped the benchmark.
      if (outcome.verdict != Verdict::kMissing) cell.verdict = outcome.verdict;
      if (outcome.stall && outcome.stall->decides) cell.reason = DescribeStall(outcome);
      if (outcome.only_on_hosts) cell.reason = outcome.note;
      if (!cell.Differs() && WhyNoTime(i, own) == Verdict::kFailed) cell.verdict = Verdict::kFailed;
    }
  }

 private:
  // Hosts differ, so a driver that only some have got would be credited with their difference.
  // Returns how many hosts are left, or zero if no run was dropped.
  std::size_t KeepCommonHosts(Runs& reference, Runs& own) const {
    const auto host = [&](std::size_t run) { return HostOf(*series_.runs[run]); };
    std::set<std::string> earlier;
    for (const std::size_t run : reference) earlier.insert(host(run));
    std::set<std::string> common;
    for (const std::size_t run : own) {
      if (earlier.contains(host(run))) common.insert(host(run));
    }
    if (common.empty()) return 0;
    const auto is_other = [&](std::size_t run) { return !common.contains(host(run)); };
    const std::size_t dropped = std::erase_if(reference, is_other) + std::erase_if(own, is_other);
    return dropped > 0 ? common.size() : 0;
  }

  Runs ReferenceOf(std::size_t column) const {
    if (!against_fleet_) return column == 0 ? Runs() : groups_[column - 1];
    Runs reference;
    const std::size_t stride = 1 + (groups_.size() - 1) / kMostOtherMachines;
    for (std::size_t other = 0; other < groups_.size(); other += stride) {
      if (other == column) continue;
      reference.insert(reference.end(), groups_[other].begin(), groups_[other].end());
    }
    return reference;
  }

  // As the gate does, with `reference` as the baseline. But a machine that is slower than the
  // others is the news, so between machines nothing counts as the host's drift.
  std::vector<Outcome> Judge(const Runs& reference, const Runs& own) const {
    std::vector<std::vector<const Row*>> results;  // What the cases point into.
    results.reserve(2 * tracks_.size());
    // A launch that failed or skipped a benchmark must not keep the others from being judged.
    const Policy lenient{.threshold = threshold_, .may_fail = true, .may_be_missing = true};
    std::vector<Case> cases;
    cases.reserve(tracks_.size());
    for (std::size_t i = 0; i < tracks_.size(); ++i) {
      const Track& track = *tracks_[i];
      cases.push_back({.name = track.name,
                       .baseline = results.emplace_back(AtIndices(standards_[i], reference)),
                       .contender = results.emplace_back(AtIndices(track.results, own)),
                       .policy = PolicyOf(track, lenient),

                       .headline = track.headline,
                       .counts = i < series_.tracks.size(),
                       .is_reference = !against_fleet_ && series_.IsReference(track)});
    }
    const Launches baseline = AtIndices(series_.runs, reference);
    const Launches contender = AtIndices(series_.runs, own);
    Design design = DesignOf(baseline, contender);
    // Bonferroni's correction for the machines.
    if (against_fleet_) design.alpha /= std::max(1.0, static_cast<double>(groups_.size()) - 1);
    return JudgeSides(cases, Fleet(baseline, contender), Pairs(baseline, contender), design);
  }

  // Empty if the runs were whole and had no such benchmark, or skipped it.
  std::optional<Verdict> WhyNoTime(std::size_t track, const Runs& runs) const {
    std::optional<Verdict> verdict;
    for (const std::size_t run : runs) {
      const Row* result = series_.tracks[track].results[run];
      if (result != nullptr && result->status == Status::kFailed) return Verdict::kFailed;
      if (result == nullptr && !series_.runs[run]->incomplete.empty()) verdict = Verdict::kMissing;
    }
    return verdict;
  }

  const Series& series_;
  std::vector<Runs> groups_;
  bool against_fleet_;
  bool hosts_recur_;
  double threshold_;
  std::vector<const Track*> tracks_;                // Those that are shown come first.
  std::vector<std::vector<const Row*>> standards_;  // For each, what a column is held against.
};

}  // namespace

Breakdown BreakDown(const Series& series, const HistoryOptions& options) {
  std::map<std::string, Runs, decltype(&NaturalLess)> by_value(&NaturalLess);
  for (std::size_t run = 0; run < series.runs.size(); ++run) {
    const Context& context = series.runs[run]->context;
    by_value[options.by == "driver_version" ? DriverOf(context) : ValueOf(context, options.by)]
        .push_back(run);
  }
  Breakdown breakdown{.series = &series,
                      .key = options.by,
                      .against_fleet = NamesMachine(options.by),
                      .threshold = options.threshold};
  std::vector<Runs> groups;
  for (const auto& [value, runs] : by_value) {
    breakdown.columns.push_back({value.empty() ? "(unset)" : value, runs.size()});
    groups.push_back(runs);
  }
  const ColumnMaker maker(series, std::move(groups), breakdown.against_fleet, options.threshold);
  ForEachInParallel(breakdown.columns.size(),
                    [&](std::size_t column) { maker.Fill(column, breakdown.columns[column]); });
  return breakdown;
}

}  // namespace rankbench::compare
