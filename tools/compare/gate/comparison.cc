#include "rankbench/tools/compare/gate/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_set>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/statistics.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/gate/launch_checks.h"
#include "rankbench/tools/compare/gate/limits.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/copies.h"

namespace rankbench::compare {
namespace {

std::vector<double> DatesOf(const Launches& launches) {
  std::vector<double> dates;
  dates.reserve(launches.size());
  for (const Launch* launch : launches) dates.push_back(launch->date.value_or(kAbsent));
  return dates;
}

SideSummary Summarize(const std::string& label, const std::vector<Launch>& launches) {
  return {label, launches.size(), DescribeHardware(MergeContexts(PointersTo(launches)))};
}

// The reference rows that --filter leaves out come along, with `counts` unset.
std::vector<Case> MakeCases(const std::vector<Track>& tracks, const Sides& sides,
                            GateOptions& options, Warnings& warnings) {
  std::vector<Case> cases;
  cases.reserve(tracks.size());
  bool any_admitted = false;
  bool any_in_common = false;
  for (const Track& track : tracks) {
    const Case::Results results = track.results;
    Case benchmark{.name = track.name,
                   .baseline = results.first(sides.baseline.size()),
                   .contender = results.subspan(sides.baseline.size(), sides.contender.size()),
                   .noise = results.last(sides.noise.size()),
                   .headline = track.headline};
    if (!HasAny(benchmark.baseline) && !HasAny(benchmark.contender)) continue;
    benchmark.policy = options.rules.Apply(track.name.text(), PolicyOf(track, options.defaults));
    benchmark.is_reference = sides.contender.front().IsReference(track.name);
    const bool admitted = options.filter.Admits(track.name.text());
    if (benchmark.policy.ignored || !(admitted || benchmark.is_reference)) continue;
    SettleDirection(sides.contender.front(), track.name, benchmark.policy, warnings);
    benchmark.counts =
        admitted && (!options.suspects || options.suspects->contains(track.name.text()));
    any_admitted |= admitted;
    any_in_common |= admitted && HasAny(benchmark.baseline) && HasAny(benchmark.contender);
    cases.push_back(std::move(benchmark));
  }
  if (!any_admitted) throw InputError("--filter and the rules leave no benchmark to compare");
  if (!any_in_common) {
    throw InputError(
        Format("{} and {} have no benchmark name in common: they start with '{}' and '{}'",
               sides.baseline_label, sides.contender_label,
               Excerpt(sides.baseline.front().rows.front().name.text()),
               Excerpt(sides.contender.front().rows.front().name.text())));
  }
  return cases;
}

// Throws InputError if the earlier launches say nothing of any case.
void RequireNoiseInCommon(const std::vector<Case>& cases) {
  if (std::ranges::none_of(cases, HasAny, &Case::noise)) {
    throw InputError("--noise has no benchmark name in common with the two sides");
  }
}

std::optional<std::string> FindGaps(const std::vector<Case>& cases) {
  const auto has_gap = [](Case::Results side) {
    return HasAny(side) && std::ranges::count(side, nullptr) > 0;
  };
  const auto count = std::ranges::count_if(cases, [&](const Case& benchmark) {
    return has_gap(benchmark.baseline) || has_gap(benchmark.contender);
  });
  if (count == 0) return std::nullopt;
  return Format("only some launches of a side hold {}, so those alone judge",
                Count(count, "benchmark"));
}

// A baseline that was recorded by itself cannot be recorded again after an upgrade, so its crashes
// are forgiven. That could hide a fault of the old software, but none of the new.
void CheckCrashes(const Sides& sides, Comparison& comparison) {
  const auto fail = [&](const Crash& crash) {
    comparison.problems.push_back(
        {.text = crash.Describe() + ". If the cause is gone, delete the file",
         .cause = crash.ending});
  };
  std::ranges::for_each(sides.contender_crashes, fail);
  for (const Crash& crash : sides.baseline_crashes) {
    if (crash.in_comparison || sides.baseline.empty()) {
      fail(crash);
    } else {
      comparison.caveats.push_back(crash.Describe() + ". It is left out");
    }
  }
}

Comparison OfCrashesAlone(const Sides& sides, const GateOptions& options) {
  Comparison comparison{.baseline = Summarize(sides.baseline_label, sides.baseline),
                        .contender = Summarize(sides.contender_label, sides.contender),
                        .threshold = options.defaults.threshold};
  CheckCrashes(sides, comparison);
  if (comparison.problems.empty()) {
    throw InputError(Format("{} holds no launch",
                            sides.baseline.empty() ? sides.baseline_label : sides.contender_label));
  }
  return comparison;
}

void CheckLaunches(const Sides& sides, bool force, Comparison& comparison) {
  std::set<std::string> broken;
  for (const auto& [role, side] :
       {std::pair("contender", &sides.contender), std::pair("baseline", &sides.baseline)}) {
    for (const Launch& launch : *side) {
      if (!launch.incomplete.empty()) {
        broken.insert(Format("{}: {}", launch.path, launch.incomplete));
      }
    }
    for (std::string& finding : StoredFindings(role, PointersTo(*side))) {
      comparison.stored_findings.push_back(std::move(finding));
    }
    const std::optional<Mix> mix = FindMix(PointersTo(*side));
    if (!mix) continue;
    const std::string text = Format("the {} mixes {}", role, mix->description);
    if (mix->spans_upgrade && !force) {
      comparison.problems.push_back(
          {Problem::Kind::kMixedSide,
           text + ". Give each its own folder; --force judges the mix anyway"});
    } else {
      comparison.caveats.push_back(text);
    }
  }
  if (const auto mix = FindMix(PointersTo(sides.noise))) {
    comparison.caveats.push_back("--noise mixes " + mix->description);
  }
  for (const std::string& text : broken) {
    comparison.problems.push_back({Problem::Kind::kBrokenLaunch, text});
  }
}

void AddOutcomes(const std::vector<Case>& cases, const Fleet& fleet, const Pairs& pairs,
                 const Design& design, const Filter& filter, Comparison& comparison) {
  std::vector<Outcome>& outcomes = comparison.outcomes = JudgeSides(cases, fleet, pairs, design);
  for (const Outcome& outcome : outcomes) {
    if (outcome.is_reference && !std::isnan(outcome.change)) {
      comparison.references.push_back(outcome);
    }
  }
  std::erase_if(outcomes, [&](const Outcome& outcome) {
    return outcome.is_reference && !filter.Admits(outcome.name.text());
  });
  std::set<std::string_view> failing;
  for (const Outcome& outcome : outcomes) {
    for (const Outcome& on_host : outcome.on_hosts) failing.insert(on_host.host);
  }
  comparison.host_changes = fleet.ContextChanges();
  std::erase_if(comparison.host_changes,
                [&](const HostChanges& host) { return !failing.contains(host.host); });
}

// A host that an upgrade has passed by is unchanged, and says nothing of the new driver.
std::optional<std::string> FindHostsLeftBehind(const Fleet& fleet) {
  const auto is_upgrade = [](const ContextChange& change) {
    return NamesDriver(change.key) && change.baseline && change.contender;
  };
  const std::vector<HostChanges> hosts = fleet.ContextChanges();
  std::vector<std::string> behind;
  for (const HostChanges& host : hosts) {
    if (std::ranges::none_of(host.changes, is_upgrade)) behind.push_back(host.host);
  }
  if (behind.empty() || behind.size() == hosts.size()) return std::nullopt;
  return Format("{} of {} hosts kept the baseline's driver: {}", behind.size(), hosts.size(),
                Excerpt(Join(behind, ", "), 500));
}

// A host that an upgrade has left dead writes no slow result, only none.
void CheckHosts(const Fleet& fleet, bool may_be_missing, Comparison& comparison) {
  const auto lacks = [](std::string_view side, const std::vector<std::string>& hosts) {
    return Format("the {} has no launch of {}: {}", side, Count(hosts.size(), "host"),
                  Excerpt(Join(hosts, ", "), 500));
  };
  if (fleet.paired()) {
    comparison.notes.emplace_back(
        "The files are paired by host, and each host is also judged against its own baseline.");
  }
  if (const auto behind = FindHostsLeftBehind(fleet)) comparison.caveats.push_back(*behind);
  if (const auto added = fleet.NewHosts(); !added.empty()) {
    comparison.caveats.push_back(lacks("baseline", added));
  }
  const std::vector<std::string> gone = fleet.MissingHosts();
  if (gone.empty()) return;
  if (may_be_missing) {
    comparison.caveats.push_back(lacks("contender", gone));
    return;
  }
  comparison.problems.push_back(
      {.kind = Problem::Kind::kMissingHost,
       .text = lacks("contender", gone) + ". --allow-missing accepts that",
       .count = gone.size()});
}

// Where one launch of a pair is gone, it may have been the slow one.
std::string FindLostPartner(const Sides& sides) {
  std::map<std::string, Launches> by_pair;
  for (const auto* side : {&sides.baseline, &sides.contender}) {
    for (const Launch& launch : *side) {
      by_pair[ValueOf(launch.context, kPairIdKey)].push_back(&launch);
    }
  }
  for (const auto& [pair, launches] : by_pair) {
    if (!pair.empty() && launches.size() == 1) {
      return Format("{} has lost its partner", launches.front()->path);
    }
  }
  return "";
}

// The launches of --noise tell how single launches vary, and nothing of how pairs do.
Pairs FindPairs(const Sides& sides, Comparison& comparison) {
  Pairs pairs(PointersTo(sides.baseline), PointersTo(sides.contender));
  if (pairs.strays() > 0) comparison.lost_launches = FindLostPartner(sides);
  if (pairs.strays() > 0 || (pairs.complete() && !sides.noise.empty())) {
    comparison.caveats.push_back(Format(
        "some launches ran in pairs, but they are judged singly, which finds less, because of {}",
        pairs.complete() ? "--noise" : Count(pairs.strays(), "launch") + " without a partner"));
    return {};
  }
  comparison.paired = pairs.complete();
  if (comparison.paired) comparison.separation = 0;
  return pairs;
}

// A launch that is on a side would count twice, and launches of another kind vary otherwise.
void VetNoise(Sides& sides, bool force) {
  for (const Originals& side : {Originals(sides.baseline), Originals(sides.contender)}) {
    std::erase_if(sides.noise, [&](const Launch& earlier) { return side.Find(earlier); });
  }
  Launches all = PointersTo(sides.noise);
  all.push_back(&sides.baseline.front());
  if (const auto mismatch = FindMismatch(all); mismatch && !force) {
    throw InputError(
        Format("--noise holds launches of another kind: {}. --force uses them anyway", *mismatch));
  }
}

}  // namespace

std::string Crash::Describe() const {
  return Format("{}: this launch {}", path, ending.empty() ? "crashed" : "ended with " + ending);
}

Filter::Filter(const std::string& text) : negated_(text.starts_with('-')) {
  if (!text.empty() && text != "all") pattern_.emplace(text.substr(negated_ ? 1 : 0));
}

double Comparison::GeomeanChange() const {
  std::vector<double> logarithms;
  for (const Outcome& outcome : outcomes) {
    const double ratio = outcome.contender.seconds / outcome.baseline.seconds;
    if (!std::isnan(ratio) && outcome.verdict != Verdict::kFailed &&
        outcome.verdict != Verdict::kNoWork && !outcome.is_reference) {
      logarithms.push_back(std::log(ratio));
    }
  }
  return logarithms.empty() ? kAbsent : std::expm1(Mean(logarithms));
}

std::vector<Outcome> JudgeSides(std::span<const Case> cases, const Fleet& fleet, const Pairs& pairs,
                                Design design) {
  if (pairs.complete()) design.separation = 0;
  std::vector<Outcome> outcomes =
      JudgeCases(cases, design, [&](std::size_t i, Measure measure, Samples& samples) {
        if (pairs.complete()) {
          pairs.Subtract(cases[i], measure, samples);
        } else {
          fleet.RemoveHostLevels(samples);
        }
      });
  for (std::size_t i = 0; i < cases.size(); ++i) ApplyLimits(cases[i], outcomes[i]);
  fleet.JudgeHosts(cases, design, outcomes);
  return outcomes;
}

Design DesignOf(const Launches& baseline, const Launches& contender) {
  return {.separation = Separation(DatesOf(baseline), DatesOf(contender))};
}

Comparison Compare(Sides sides, GateOptions options, Warnings& warnings) {
  if (sides.baseline.empty() || sides.contender.empty()) return OfCrashesAlone(sides, options);
  const Launches baseline = PointersTo(sides.baseline);
  const Launches contender = PointersTo(sides.contender);
  Launches all = baseline;
  all.insert(all.end(), contender.begin(), contender.end());
  const Design design = options.design.value_or(DesignOf(baseline, contender));
  Comparison comparison{
      .baseline = Summarize(sides.baseline_label, sides.baseline),
      .contender = Summarize(sides.contender_label, sides.contender),
      .threshold = options.defaults.threshold,
      .separation = design.separation,
      .strict = options.strict,
      .allow_undecided = options.allow_undecided,
      .context_changes = DiffContexts(MergeContexts(baseline), MergeContexts(contender)),
      .caveats = FindCaveats(baseline, contender)};
  if (const auto mismatch = FindMismatch(all)) {
    if (!options.force) {
      throw InputError(Format(
          "the launches measured different things: {}. --force compares them anyway", *mismatch));
    }
    comparison.caveats.push_back("the launches measured different things: " + *mismatch);
  }
  VetNoise(sides, options.force);
  if (!design.within_launches) comparison.flaw = FindFlaw(sides.baseline, contender);
  CheckCrashes(sides, comparison);
  CheckLaunches(sides, options.force, comparison);
  if (!sides.noise.empty()) {
    comparison.notes.push_back(Format("Run-to-run noise is taken from {} of --noise too.",
                                      Count(sides.noise.size(), "launch")));
  }
  for (const Launch& earlier : sides.noise) all.push_back(&earlier);
  if (UseRankMeansIfMixed({&sides.baseline, &sides.contender, &sides.noise})) {
    options.defaults.may_be_absent = true;
    comparison.notes.emplace_back(
        "Times are means over ranks, as nccl-tests reports them. A benchmark that only one of the "
        "two programs ran does not fail the gate.");
  }
  const std::vector<Track> tracks = Align(all);
  const std::vector<Case> cases = MakeCases(tracks, sides, options, warnings);
  if (!sides.noise.empty()) RequireNoiseInCommon(cases);
  if (const auto gaps = FindGaps(cases)) comparison.caveats.push_back(*gaps);
  const Fleet fleet(baseline, contender);
  CheckHosts(fleet, options.defaults.may_be_missing, comparison);
  const Pairs pairs = FindPairs(sides, comparison);
  AddOutcomes(cases, fleet, pairs, design, options.filter, comparison);
  const Warnings outliers = DescribeOutliers(comparison.outcomes, all);
  comparison.caveats.insert(comparison.caveats.end(), outliers.begin(), outliers.end());
  options.rules.CheckUsed(warnings);
  warnings.insert(warnings.end(), comparison.caveats.begin(), comparison.caveats.end());
  return comparison;
}

void SelectAndRename(std::vector<Launch>& launches, const Regex& pattern,
                     std::string_view replacement) {
  for (Launch& launch : launches) {
    std::erase_if(launch.rows,
                  [&](const Row& result) { return !pattern.FoundIn(result.name.text()); });
    if (launch.rows.empty()) {
      throw InputError(Format("{}: no benchmark matches '{}'", launch.path, pattern.text()));
    }
    std::unordered_set<std::string_view> names;
    for (Row& result : launch.rows) {
      result.name = Name::Parse(pattern.ReplaceAll(result.name.text(), replacement));
      if (!names.insert(result.name.text()).second) {
        throw InputError(
            Format("{}: '{}' gives two benchmarks the name '{}'. Match only the part of the name "
                   "that differs between the sides",
                   launch.path, pattern.text(), Excerpt(result.name.text())));
      }
    }
  }
}

}  // namespace rankbench::compare
