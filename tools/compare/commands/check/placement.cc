#include "rankbench/tools/compare/commands/check/placement.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/judge/evidence.h"
#include "rankbench/common/judge/peers.h"
#include "rankbench/common/result/inventory.h"
#include "rankbench/common/result/part_counter.h"
#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/commands/check/runs.h"
#include "rankbench/tools/compare/gate/limits.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// The 50,000 sweeps of 1,000 healthy hosts pass five standard deviations of normal noise by chance
// in one check of 70.
constexpr double kDeviationsOfNoise = 5;

// Healthy runs on many hosts vary threefold at middling sizes. No scatter excuses more than this.
constexpr double kMostNoise = 4;

// A stall counts if it is this many times that of the healthy peers, as a copy's does by itself.
constexpr double kStallFactor = 1.75;

// Luck does not make one peer this many times faster than the median over a sweep. In sound virtual
// machines, copies differed by a factor of 1.63.
constexpr double kMostLuck = 1.75;

// Among this many sets of hosts or fewer, as the pairs of four, a fast one is too many for luck.
constexpr std::size_t kFewLinks = 6;

// Of two, one may just have had a lucky run.
constexpr std::size_t kFewestToFail = 3;

// One slow row among good ones counts only below this share of the median speed. On a healthy H100
// a data loader ran at 65% to 75% in four launches of ten.
constexpr double kLoneRowSpeed = 0.5;

bool Found(const Placement& placement, std::string_view kind) {
  return std::ranges::any_of(placement.runs, [&](const Launch* run) {
    return std::ranges::count(run->findings, kind, &Finding::kind) > 0;
  });
}

// It has RDMA ports, and all are down. A dead switch or subnet manager does that to its peers too,
// so they say nothing of its network.
bool LostFabric(const Placement& placement) {
  return Found(placement, "adapter_unused") &&
         LeastCount(placement.runs.front()->context, kRdmaPortsKey) == 0;
}

// A rate that the hardware bounds repeats well, and the health preset has it at one size only.
bool IsBounded(const Row& row, const FamilyInfo& family) {
  return std::ranges::any_of(family.counters, [&](const CounterInfo& counter) {
    return !counter.limits.empty() && row.Counter(counter.name);
  });
}

// "; the slowest is GPU 3 (...)", for a row of one host that has the rate of each of its GPUs.
std::string NameSlowestGpu(const Launch& run, const Row& row) {
  const bool has_own_rates = std::ranges::any_of(row.counters, [](const auto& counter) {
    const auto part = PartCounter::Parse(counter.first);
    return part && part->kind == "rank";
  });
  const bool is_alone = ValueOf(run.context, "ranks") == "1";
  const double rank = is_alone ? 0 : row.Counter(kSlowestRank).value_or(-1);
  if ((!is_alone && !has_own_rates) || !(rank >= 0 && rank < 1e6)) return "";
  const std::string gpu = NameGpu(run.context, static_cast<int>(rank));
  return gpu.empty() ? "" : Format("; {} {}", is_alone ? "that is" : "the slowest is", gpu);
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
      Policy defaults = options.defaults;
      defaults.threshold = std::max(defaults.threshold, track.least_threshold);
      Policy policy = options.rules.Apply(track.name.text(), defaults);
      if (policy.ignored || !options.filter.Admits(track.name.text())) continue;
      const auto has_it = std::ranges::find_if(track.results, [](auto* row) { return row; });
      const Launch& run = *runs_[has_it - track.results.begin()];
      SettleDirection(run, track.name, policy, warnings);
      const FamilyInfo family = run.Describe(track.name.family());
      tracks_.push_back(track);
      bounded_.push_back(IsBounded(**has_it, family));
      bounds_.push_back(BoundOf(track.name, family, run.context));
      policies_.push_back(std::move(policy));
      ExamineRows(tracks_.size() - 1);
    }
    for (const std::vector<std::size_t>& sweep : SweepsOf(tracks_)) {
      // Small sizes vary too much between healthy hosts, so the larger half of a sweep is judged.
      const auto rows = std::span(sweep).subspan(sweep.size() / 2);
      ExamineSweep(rows);
      ExamineStalls(rows);
    }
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
    std::optional<Symptom> stall;                   // The worst.
    std::size_t sweeps = 0;
    std::size_t sweeps_over_threshold = 0;
  };

  std::size_t size() const { return group_.placements.size(); }

  Case::Results ResultsOf(const Track& track, std::size_t placement) const {
    return Case::Results(track.results)
        .subspan(starts_[placement], group_.placements[placement].runs.size());
  }

  // The one result that counts. Runs on different GPUs of a host each have the row, and the host is
  // as good as the worst of them.
  Case::Results WorstOf(const Track& track, std::size_t placement) const {
    const Case::Results results = ResultsOf(track, placement);
    const auto worst = std::ranges::max_element(results, {}, [](const Row* row) {
      if (row == nullptr) return -1.0;
      if (row->status == Status::kFailed) return std::numeric_limits<double>::infinity();
      return row->status == Status::kMeasured ? row->seconds : 0;
    });
    return results.subspan(worst - results.begin(), 1);
  }

  const Launch& RunOf(const Track& track, Case::Results result) const {
    return *runs_[result.data() - track.results.data()];
  }

  // Failed rows, broken limits, and rows that most others have.
  void ExamineRows(std::size_t row) {
    const Track& track = tracks_[row];
    const Policy& policy = policies_[row];
    std::vector<std::size_t> without;
    for (std::size_t i = 0; i < size(); ++i) {
      Placement& placement = group_.placements[i];
      const Case::Results results = WorstOf(track, i);
      if (results[0] != nullptr && results[0]->status == Status::kFailed) {
        if (policy.may_fail) continue;
        placement.has_failed_row = true;
        placement.speeds[track.name.family()] = 0;
        Symptom& failure = placement.symptoms.emplace_back(SymptomOfFailure(*results[0]));
        failure.text = Excerpt(failure.text, 400);
        continue;
      }
      if (std::isnan(TypicalValue(results, kRealTime))) without.push_back(i);
      if (policy.limits.empty()) continue;
      Outcome outcome;
      ApplyLimits({.contender = results, .policy = policy}, outcome);
      if (outcome.verdict == Verdict::kUnchanged && !std::isnan(TypicalValue(results, kRealTime))) {
        placement.judged = true;
        if (bounds_[row] == LineRate::kNetwork) network_judged_.insert(i);
      }
      if (!outcome.fails_gate) continue;
      placement.symptoms.push_back({Health::kFailed, 1,
                                    Format("{}: {}", track.name.text(), outcome.note),
                                    track.name.family() + " outside its limit"});
    }
    if (policy.may_be_missing || 2 * without.size() >= size()) return;
    for (const std::size_t i : without) lacking_[i].push_back(track.name.text());
  }

  // A run on several hosts measures the links between them. Where no hardware bounds a rate,
  // healthy hosts fall into groups 30% apart, so it takes twice the gap to make the faster ones the
  // standard. That hides a slowdown of under 44% if over half of the hosts have it.
  PeerStandard Standard(std::span<const double> logarithms, std::size_t row) const {
    const bool of_links = group_.placements.front().hosts.size() > 1;
    return StandardOf(logarithms, (bounded_[row] ? 1 : 2) * std::log1p(policies_[row].threshold),
                      of_links ? Healthy::kHalf : Healthy::kSome);
  }

  // For each placement, the median over `rows` of log(its time / the healthy ones' median time).
  std::vector<double> SlowdownsIn(std::span<const std::size_t> rows) const {
    Matrix by_placement(size());
    for (const std::size_t row : rows) {
      if (HasNoWork(tracks_[row].results)) continue;
      // Matrix products are up to 17% slower in a burn-in, where the power limit holds.
      std::array<std::vector<double>, 2> short_and_long;
      short_and_long.fill(std::vector(size(), std::numeric_limits<double>::quiet_NaN()));
      for (std::size_t i = 0; i < size(); ++i) {
        const Case::Results result = WorstOf(tracks_[row], i);
        const bool is_long = bounds_[row] >= LineRate::kMatrixTf32 &&
                             !RunOf(tracks_[row], result).timeline.seconds.empty();
        short_and_long.at(is_long ? 1 : 0)[i] = Oriented(result, policies_[row])[0];
      }
      for (const std::vector<double>& times : short_and_long) {
        if (Present(times).size() < 2) continue;
        const double usual = Standard(times, row).level;
        for (std::size_t i = 0; i < size(); ++i) by_placement[i].push_back(times[i] - usual);
      }
    }
    std::vector<double> slowdowns;
    slowdowns.reserve(size());
    for (const std::vector<double>& own : by_placement) slowdowns.push_back(MedianOfPresent(own));
    return slowdowns;
  }

  // One row that no hardware bounds is weak evidence.
  bool IsLone(std::span<const std::size_t> rows) const {
    return rows.size() == 1 && !bounded_[rows.back()];
  }

  // Whether one peer beats the median by more than luck, or two by as much as makes a peer slow.
  // There is no luck in a GPU's own memory and matrix units, so one is enough there.
  // A limit in the rules says what is fast enough, where some are built better.
  bool AreMostSlow(std::span<const std::size_t> rows, const std::vector<double>& slowdowns,
                   double noise) const {
    const auto has_limit = [&](std::size_t row) { return !policies_[row].limits.empty(); };
    if (IsLone(rows) || std::ranges::any_of(rows, has_limit)) return false;
    const double threshold = std::log1p(policies_[rows.back()].threshold);
    const auto ahead_by = [&](double lead) {
      return std::ranges::count_if(slowdowns, [&](double own) { return -own > lead; });
    };
    const std::optional<LineRate> bound = bounds_[rows.back()];
    const bool one_is_enough = bound == LineRate::kGpuMemory || bound >= LineRate::kMatrixTf32 ||
                               (bound == LineRate::kNetwork && size() <= kFewLinks);
    return ahead_by(std::max(std::log(kMostLuck), threshold)) >= 1 ||
           ahead_by(std::max(noise, (bounded_[rows.back()] ? 1 : 2) * threshold)) >=
               (one_is_enough ? 1 : 2);
  }

  void ExamineSweep(std::span<const std::size_t> rows) {
    const std::vector<double> slowdowns = SlowdownsIn(rows);
    const std::vector<double> distances = Present(slowdowns);
    if (distances.empty()) return;
    const Name& last = tracks_[rows.back()].name;
    const double threshold = std::log1p(policies_[rows.back()].threshold);
    const double fastest = std::ranges::min(distances);
    const double noise = std::min(kDeviationsOfNoise * Standard(slowdowns, rows.back()).deviation,
                                  std::log(kMostNoise));
    if (std::max(noise, -fastest) > threshold) uneven_.insert(last.family());
    const bool most_are_slow = AreMostSlow(rows, distances, noise);
    // Copies share the host's memory with its other guests, and one healthy launch in ten copied
    // 10% slower. This hides a slowdown under the threshold, but a lost lane or generation halves a
    // link.
    const double least_to_doubt =
        bounds_[rows.back()] == LineRate::kHostLink ? threshold : threshold / 2;

    for (std::size_t i = 0; i < size(); ++i) {
      if (std::isnan(slowdowns[i])) continue;
      Placement& placement = group_.placements[i];
      const double speed = std::exp(-slowdowns[i]);
      double& slowest = placement.speeds.try_emplace(last.family(), speed).first->second;
      slowest = std::min(slowest, speed);
      placement.judged = true;
      if (bounds_[rows.back()] == LineRate::kNetwork && !LostFabric(placement)) {
        network_judged_.insert(i);
      }
      ++slow_[i].sweeps;
      if (slowdowns[i] <= std::max(noise, least_to_doubt)) {
        if (most_are_slow) DoubtMedian(i, rows, slowdowns[i] - fastest, threshold);
        continue;
      }

      AddSlowSweep(i, rows, speed, slowdowns[i] > threshold && distances.size() >= kFewestToFail);
    }
  }

  // Too few peers are fast to be the standard, but they show what the hardware can do.
  void DoubtMedian(std::size_t index, std::span<const std::size_t> rows, double behind,
                   double threshold) {
    if (behind <= threshold) return;
    const std::string share = Format("{:.0f}% of the fastest's speed", 100 * std::exp(-behind));
    group_.placements[index].symptoms.push_back(
        {Health::kSuspect, std::exp(-behind),
         DescribeStretch(tracks_[rows.front()].name, tracks_[rows.back()].name, share), share});
  }

  void AddSlowSweep(std::size_t index, std::span<const std::size_t> rows, double speed,
                    bool fails) {
    const Placement& placement = group_.placements[index];
    const Name& last = tracks_[rows.back()].name;
    const Case::Results result = WorstOf(tracks_[rows.back()], index);
    const Row* row = result[0];
    const bool was_before = row != nullptr && row->Counter(kOlderAlike);
    const std::size_t times = (bounded_[rows.back()] ? 2 : 1) * rows.size() * (was_before ? 2 : 1);
    Slowness& slow = slow_[index];
    slow.sweeps_over_threshold += fails ? 1 : 0;
    slow.slow_times[last.family()] += times;

    const std::string share =
        Format("{:.{}f}% of the median speed", speed * 100, speed < 0.01 ? 1 : 0);
    Symptom symptom{fails && times > 1 ? Health::kFailed : Health::kSuspect, speed,
                    DescribeStretch(tracks_[rows.front()].name, last, share), share};
    if (row != nullptr && placement.hosts.size() == 1 && bounded_[rows.back()]) {
      symptom.text += NameSlowestGpu(RunOf(tracks_[rows.back()], result), *row);
    }
    if (Found(placement, kOtherProcess)) symptom.text += kOtherProcessClause;
    Symptom& worst = slow.by_family.try_emplace(last.family(), symptom).first->second;
    if (symptom.IsWorseThan(worst)) worst = symptom;
  }

  // A median hides a stall in just under half of the slices. Without a hardware limit a run cannot
  // tell one from a benchmark's own unevenness, but its peers can.
  void ExamineStalls(std::span<const std::size_t> rows) {
    std::vector<double> stalls(size());
    for (std::size_t i = 0; i < size(); ++i) {
      std::vector<double> own;
      for (const std::size_t track : rows) {
        const Row* row = WorstOf(tracks_[track], i)[0];
        if (!std::isnan(Measured(row)) && !row->Counter(kNoWork)) {
          own.push_back(std::log(StallOf(*row)));
        }
      }
      stalls[i] = MedianOfPresent(own);
    }
    const Track& last = tracks_[rows.back()];
    // A data loader, which is a lone row, stalled for 2.3 times its usual time on a healthy H200.
    const bool is_lone = IsLone(rows);
    const double least = std::max(std::log(is_lone ? 2 * kStallFactor : kStallFactor),
                                  std::log1p(policies_[rows.back()].threshold));
    const PeerStandard standard = StandardOf(stalls, least, Healthy::kSome);
    const bool is_enough = Present(stalls).size() >= kFewestToFail && !is_lone;
    for (std::size_t i = 0; i < size(); ++i) {
      if (!(stalls[i] > standard.limit)) continue;
      const double factor = std::exp(stalls[i]);
      // On the host backend, any other job on the CPUs can cause a stall.
      const bool on_gpu = ValueOf(group_.placements[i].runs.front()->context, "backend") != "host";
      Symptom symptom{
          is_enough && on_gpu ? Health::kFailed : Health::kSuspect, 1 / factor,
          DescribeStretch(
              tracks_[rows.front()].name, last.name,
              Format("a quarter or more of the slices stall for {:.1f} times the usual time",
                     factor)),
          "stalls"};
      Symptom& worst = slow_[i].stall ? *slow_[i].stall : slow_[i].stall.emplace(symptom);
      if (symptom.IsWorseThan(worst)) worst = std::move(symptom);
    }
  }

  // The hardware's limits, and the findings in the file.
  void AssessRuns(std::size_t index) {
    Placement& placement = group_.placements[index];
    std::set<std::string> measured;
    for (std::size_t i = 0; const Launch* run : placement.runs) {
      LaunchView view{{}, run->families, run->context, &run->timeline, measured};
      for (const Track& track : tracks_) {
        const Row* row = ResultsOf(track, index)[i];
        if (row == nullptr) continue;
        view.rows.push_back(row);
        if (row->status == Status::kMeasured) measured.insert(row->name.family());
      }
      const Assessment& own =
          placement.assessments.emplace_back(Assess(view, run->findings, placement.hosts));
      placement.judged |= own.judged;
      placement.network_is_open |= own.network_is_open && !network_judged_.contains(index);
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
    if (slow.stall) symptoms.push_back(*slow.stall);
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
    for (const Launch* run : placement.runs) {
      if (std::ranges::count(run->warnings, kNoFooter) == 0) continue;
      symptoms.push_back(
          {Health::kSuspect, 1, Format("{}: {}", run->path, kNoFooter), "no footer"});
    }
    std::ranges::stable_sort(symptoms, &Symptom::IsWorseThan);
  }

  PeerGroup& group_;
  Launches runs_;                    // Placement by placement.
  std::vector<std::size_t> starts_;  // Of each placement in `runs_`.
  std::vector<Track> tracks_;
  std::vector<bool> bounded_;                           // By track.
  std::vector<std::optional<LineRate>> bounds_;         // By track.
  std::vector<Policy> policies_;                        // By track.
  std::vector<std::vector<std::string_view>> lacking_;  // By placement, as is `slow_`.
  std::vector<Slowness> slow_;
  std::set<std::size_t> network_judged_;  // The placements whose network met a rule or peers.
  std::set<std::string> uneven_;
};

}  // namespace

std::vector<PeerGroup> ExaminePlacements(const std::vector<Launch>& launches, GateOptions& options,
                                         Warnings& warnings) {
  std::map<std::string, std::map<std::vector<std::string>, Launches>> kinds;
  for (const Launch& launch : launches) {
    std::vector<std::string> hosts = HostsOf(launch);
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
