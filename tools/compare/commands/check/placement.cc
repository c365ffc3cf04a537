#include "rankbench/tools/compare/commands/check/placement.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <span>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/judge/peers.h"
#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/gate/limits.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// The 50,000 sweeps of 1,000 healthy hosts pass five standard deviations of normal noise by chance
// in one check of 70.
constexpr double kDeviationsOfNoise = 5;

// Of two, one may just have had a lucky run.
constexpr std::size_t kFewestToFail = 3;

// One slow row among good ones counts only below this share of the median speed. On a healthy H100
// a data loader ran at 65% to 75% in four launches of ten.
constexpr double kLoneRowSpeed = 0.5;

bool MetAnotherProcess(const Placement& placement) {
  return std::ranges::any_of(placement.runs, [](const Launch* run) {
    return std::ranges::count(run->findings, kOtherProcess, &Finding::kind) > 0;
  });
}

class Examiner {
 public:
  explicit Examiner(PeerGroup& group)
      : group_(group), lacking_(group.placements.size()), slow_(group.placements.size()) {
    for (const Placement& placement : group.placements) {
      starts_.push_back(runs_.size());
      runs_.insert(runs_.end(), placement.runs.begin(), placement.runs.end());
    }
  }

  // Returns the number of benchmarks that the filter admits.
  std::size_t Examine(GateOptions& options, Warnings& warnings) && {
    tracks_ = Align(runs_);
    for (const Track& track : std::exchange(tracks_, {})) {
      Policy policy = options.rules.Apply(track.name.text(), options.defaults);
      if (policy.ignored || !options.filter.Admits(track.name.text())) continue;
      const auto has_it = std::ranges::find_if(track.results, [](auto* row) { return row; });
      SettleDirection(*runs_[has_it - track.results.begin()], track.name, policy, warnings);
      tracks_.push_back(track);
      policies_.push_back(std::move(policy));
      ExamineRows(tracks_.back(), policies_.back());
    }
    for (const std::vector<std::size_t>& sweep : SweepsOf(tracks_)) ExamineSweep(sweep);
    for (std::size_t i = 0; i < size(); ++i) {
      AssessRuns(i);
      Conclude(i);
    }
    group_.uneven.assign(uneven_.begin(), uneven_.end());
    return tracks_.size();
  }

 private:
  struct Slowness {
    std::map<std::string, Symptom> by_family;
    std::map<std::string, std::size_t> slow_times;  // By family: rows times runs, weighted.
    std::size_t sweeps = 0;
    std::size_t sweeps_over_threshold = 0;
  };

  std::size_t size() const { return group_.placements.size(); }

  Case::Results ResultsOf(const Track& track, std::size_t placement) const {
    return Case::Results(track.results)
        .subspan(starts_[placement], group_.placements[placement].runs.size());
  }

  // Failed rows, broken limits, and rows that most others have.
  void ExamineRows(const Track& track, const Policy& policy) {
    std::vector<std::size_t> without;
    for (std::size_t i = 0; i < size(); ++i) {
      Placement& placement = group_.placements[i];
      const Case::Results results = ResultsOf(track, i);
      const auto failed = std::ranges::find_if(results, [](const Row* result) {
        return result != nullptr && result->status == Status::kFailed;
      });
      if (failed != results.end()) {
        if (policy.may_fail) continue;
        placement.speeds[track.name.family()] = 0;
        Symptom& failure = placement.symptoms.emplace_back(SymptomOfFailure(**failed));
        failure.text = Excerpt(failure.text, 400);
        continue;
      }
      if (std::isnan(TypicalValue(results, kRealTime))) without.push_back(i);
      if (policy.limits.empty()) continue;
      Outcome outcome;
      ApplyLimits({.contender = results, .policy = policy}, outcome);
      placement.judged |=
          outcome.verdict == Verdict::kUnchanged && !std::isnan(TypicalValue(results, kRealTime));
      if (!outcome.fails_gate) continue;
      placement.symptoms.push_back({Health::kFailed, 1,
                                    Format("{}: {}", track.name.text(), outcome.note),
                                    track.name.family() + " outside its limit"});
    }
    if (policy.may_be_missing || 2 * without.size() >= size()) return;
    for (const std::size_t i : without) lacking_[i].push_back(track.name.text());
  }

  // A run on several hosts measures the links between them.
  PeerStandard Standard(std::span<const double> logarithms, std::size_t row) const {
    const bool of_links = group_.placements.front().hosts.size() > 1;
    return StandardOf(logarithms, std::log1p(policies_[row].threshold),
                      of_links ? Healthy::kHalf : Healthy::kSome);
  }

  // For each placement, the median over `rows` of log(its time / the healthy ones' median time).
  std::vector<double> SlowdownsIn(std::span<const std::size_t> rows) const {
    Matrix by_placement(size());
    for (const std::size_t row : rows) {
      if (HasNoWork(tracks_[row].results)) continue;
      std::vector<double> times;
      times.reserve(size());
      for (std::size_t i = 0; i < size(); ++i) {
        times.push_back(MedianOfPresent(Oriented(ResultsOf(tracks_[row], i), policies_[row])));
      }
      if (Present(times).size() < 2) continue;
      const double usual = Standard(times, row).level;
      for (std::size_t i = 0; i < size(); ++i) by_placement[i].push_back(times[i] - usual);
    }
    std::vector<double> slowdowns;
    slowdowns.reserve(size());
    for (const std::vector<double>& own : by_placement) slowdowns.push_back(MedianOfPresent(own));
    return slowdowns;
  }

  // A rate that the hardware bounds repeats well, and the health preset has it at one size only.
  bool IsBounded(const Track& track) const {
    const auto has_it = std::ranges::find_if(track.results, [](auto* row) { return row; });
    const FamilyInfo family = runs_[has_it - track.results.begin()]->Describe(track.name.family());
    return std::ranges::any_of(family.counters, [&](const CounterInfo& counter) {
      return !counter.limits.empty() && (*has_it)->Counter(counter.name);
    });
  }

  // Small sizes vary too much between healthy hosts, so the larger half of a sweep is judged.
  void ExamineSweep(std::span<const std::size_t> sweep) {
    const std::span<const std::size_t> rows = sweep.subspan(sweep.size() / 2);
    const std::vector<double> slowdowns = SlowdownsIn(rows);
    const std::vector<double> distances = Present(slowdowns);
    if (distances.empty()) return;
    const Name& last = tracks_[rows.back()].name;
    const double threshold = std::log1p(policies_[rows.back()].threshold);
    const double fastest = std::ranges::min(distances);
    const double noise = kDeviationsOfNoise * Standard(slowdowns, rows.back()).deviation;
    if (std::max(noise, -fastest) > threshold) uneven_.insert(last.family());
    const std::size_t weight = IsBounded(tracks_[rows.back()]) ? 2 : 1;

    for (std::size_t i = 0; i < size(); ++i) {
      if (std::isnan(slowdowns[i])) continue;
      Placement& placement = group_.placements[i];
      const double speed = std::exp(-slowdowns[i]);
      double& slowest = placement.speeds.try_emplace(last.family(), speed).first->second;
      slowest = std::min(slowest, speed);
      placement.judged = true;
      ++slow_[i].sweeps;
      if (slowdowns[i] <= std::max(noise, threshold / 2)) continue;

      const bool fails = slowdowns[i] > threshold && distances.size() >= kFewestToFail;
      slow_[i].sweeps_over_threshold += fails ? 1 : 0;
      const std::size_t times = weight * rows.size() * placement.runs.size();
      slow_[i].slow_times[last.family()] += times;
      const std::string share =
          Format("{:.{}f}% of the median speed", speed * 100, speed < 0.01 ? 1 : 0);
      Symptom symptom{fails && times > 1 ? Health::kFailed : Health::kSuspect, speed,
                      DescribeStretch(tracks_[rows.front()].name, last, share), share};
      if (MetAnotherProcess(placement)) symptom.text += kOtherProcessClause;
      Symptom& worst = slow_[i].by_family.try_emplace(last.family(), symptom).first->second;
      if (symptom.IsWorseThan(worst)) worst = symptom;
    }
  }

  // The hardware's limits, and the findings in the file.
  void AssessRuns(std::size_t index) {
    Placement& placement = group_.placements[index];
    for (std::size_t i = 0; const Launch* run : placement.runs) {
      LaunchView view{{}, run->families, run->context};
      for (const Track& track : tracks_) {
        if (const Row* row = ResultsOf(track, index)[i]) view.rows.push_back(row);
      }
      const Assessment& own =
          placement.assessments.emplace_back(Assess(view, run->findings, placement.hosts));
      placement.judged |= own.judged;
      placement.symptoms.insert(placement.symptoms.end(), own.of_launch.begin(),
                                own.of_launch.end());
      ++i;
    }
  }

  void Conclude(std::size_t index) {
    Placement& placement = group_.placements[index];
    std::vector<Symptom>& symptoms = placement.symptoms;
    const Slowness& slow = slow_[index];
    for (const auto& [family, symptom] : slow.by_family) {
      if (2 * slow.sweeps_over_threshold > slow.sweeps) {
        symptoms.emplace_back(symptom).health = Health::kFailed;
      } else if (slow.slow_times.at(family) > 1 || symptom.speed < kLoneRowSpeed ||
                 slow.sweeps == 1) {
        symptoms.push_back(symptom);
      } else {
        uneven_.insert(family);
      }
    }
    const auto crashed = std::ranges::find_if(
        placement.runs, [](const Launch* run) { return !run->incomplete.empty(); });
    if (crashed != placement.runs.end()) {
      const std::string text = Format("{}: {}", (*crashed)->path, (*crashed)->incomplete);
      symptoms.insert(symptoms.begin(), {Health::kFailed, 0, text, "crashed or cut short"});
    } else if (const auto& names = lacking_[index]; !names.empty()) {
      const std::string brief = "no time for " + Count(names.size(), "benchmark");
      symptoms.push_back({Health::kSuspect, 0,
                          Format("{} that most others ran, such as {}", brief, names.front()),
                          brief});
    }
    std::ranges::stable_sort(symptoms, &Symptom::IsWorseThan);
  }

  PeerGroup& group_;
  Launches runs_;                    // Placement by placement.
  std::vector<std::size_t> starts_;  // Of each placement in `runs_`.
  std::vector<Track> tracks_;
  std::vector<Policy> policies_;                        // By track.
  std::vector<std::vector<std::string_view>> lacking_;  // By placement, as is `slow_`.
  std::vector<Slowness> slow_;
  std::set<std::string> uneven_;
};

}  // namespace

std::vector<PeerGroup> ExaminePlacements(const std::vector<Launch>& launches, GateOptions& options,
                                         Warnings& warnings) {
  std::map<std::string, std::map<std::vector<std::string>, Launches>> kinds;
  for (const Launch& launch : launches) {
    std::vector<std::string> hosts = HostsOf(launch);
    if (hosts.empty()) throw InputError(Format("{}: it names no host to judge", launch.path));
    std::ranges::sort(hosts, NaturalLess);
    kinds[KindOf(launch)][hosts].push_back(&launch);
  }
  std::vector<PeerGroup> groups;
  std::size_t benchmarks = 0;
  for (const auto& [label, by_hosts] : kinds) {
    PeerGroup& group = groups.emplace_back(
        PeerGroup{label, ValueOf(by_hosts.begin()->second.front()->context, "layout")});
    for (const auto& [hosts, runs] : by_hosts) group.placements.push_back({hosts, runs});
    benchmarks += Examiner(group).Examine(options, warnings);
  }
  // Runs that all crashed at once have a verdict, and nothing that a rule could match.
  if (std::ranges::all_of(launches, [](const Launch& run) { return run.rows.empty(); })) {
    return groups;
  }
  if (benchmarks == 0) throw InputError("--filter and the rules leave no benchmark");
  options.rules.CheckUsed(warnings);
  return groups;
}

}  // namespace rankbench::compare
