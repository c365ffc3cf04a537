#include "rankbench/tools/compare/commands/history/hosts.h"

#include <algorithm>
#include <functional>
#include <set>

#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// A night is all that begins within `span` seconds of its first run.
std::vector<double> StartsOfNights(const Launches& runs, double span) {
  std::vector<double> starts;
  for (const Launch* run : runs) {
    if (starts.empty() || *run->date >= starts.back() + span) starts.push_back(*run->date);
  }
  return starts;
}

std::size_t NightAt(const std::vector<double>& starts, const Launch& run) {
  return static_cast<std::size_t>(std::ranges::upper_bound(starts, *run.date) - starts.begin()) - 1;
}

// Whether, in most cases, a host shares its night with another and ran on one of the two nights
// before. Under a scheduler hosts seldom come back so soon, and one that replaces another is alone.
bool HostsRecur(const Launches& runs, const std::vector<double>& starts) {
  std::vector<std::set<std::string>> hosts(starts.size());
  for (const Launch* run : runs) hosts[NightAt(starts, *run)].insert(HostOf(*run));
  std::size_t cases = 0;
  std::size_t recurring = 0;
  for (std::size_t night = 1; night < hosts.size(); ++night) {
    cases += hosts[night].size();
    if (hosts[night].size() < 2) continue;
    for (const std::string& host : hosts[night]) {
      const bool recurs =
          hosts[night - 1].contains(host) || (night > 1 && hosts[night - 2].contains(host));
      recurring += recurs ? 1 : 0;
    }
  }
  return 2 * recurring > cases;
}

// Hosts may also take turns, over a week or as a queue lets them. A round ends when a host comes
// again. Empty unless there are enough rounds for a step, and they hold nearly all hosts. If a
// scheduler picks from H hosts at random, a round holds about sqrt(pi H / 2) of them.
std::vector<double> StartsOfRounds(const Launches& runs) {
  constexpr std::size_t kFewestRounds = 4;
  std::vector<double> starts;
  std::map<std::string, std::size_t> latest_round;  // By host. The first is 1.
  for (const Launch* run : runs) {
    std::size_t& round = latest_round.try_emplace(HostOf(*run), 0).first->second;
    if (round == starts.size()) starts.push_back(*run->date);
    round = starts.size();
  }
  // The last round may have only begun.
  const bool are_full = 5 * runs.size() > 4 * latest_round.size() * (starts.size() - 1);
  if (latest_round.size() < 2 || starts.size() <= kFewestRounds || !are_full) starts.clear();
  return starts;
}

std::vector<Series> SplitByHost(const Series& series) {
  std::map<std::string, std::vector<std::size_t>, decltype(&NaturalLess)> by_host(&NaturalLess);
  for (std::size_t run = 0; run < series.runs.size(); ++run) {
    by_host[HostOf(*series.runs[run])].push_back(run);
  }
  std::vector<Series> hosts;
  hosts.reserve(by_host.size());
  for (const auto& [name, runs] : by_host) {
    Series& host = hosts.emplace_back(Series{.label = name.empty() ? "(unnamed)" : name,
                                             .runs = AtIndices(series.runs, runs),
                                             .sweeps = series.sweeps});
    host.tracks.reserve(series.tracks.size());
    for (const Track& track : series.tracks) {
      host.tracks.push_back({.name = track.name,
                             .results = AtIndices(track.results, runs),
                             .headline = track.headline,
                             .judged = track.judged,
                             .least_threshold = track.least_threshold});
    }
  }
  return hosts;
}

}  // namespace

// A fleet that runs every hour has shorter nights.
std::vector<double> NightsOfFleet(const Launches& runs) {
  constexpr double kHour = 3600;
  for (const double span : {12 * kHour, kHour / 2}) {
    std::vector<double> starts = StartsOfNights(runs, span);
    if (HostsRecur(runs, starts)) return starts;
  }
  return StartsOfRounds(runs);
}

History::History(const Series& series, double threshold)
    : series_(&series), nights_(NightsOfFleet(series.runs)) {
  if (nights_.empty()) {
    timelines_.emplace_back(series, threshold);
    return;
  }
  hosts_ = SplitByHost(series);
  timelines_.reserve(hosts_.size());
  for (std::size_t host = 0; host < hosts_.size(); ++host) {
    const Timeline& timeline = timelines_.emplace_back(hosts_[host], threshold);
    std::map<std::string, std::size_t> times;
    for (std::size_t run = 1; run < hosts_[host].runs.size(); ++run) {
      const std::string name = timeline.UpgradeBetween(run - 1, run);
      if (!name.empty()) upgrades_[{name, times[name]++}].push_back({host, run});
    }
  }
  JudgeAcrossHosts(threshold);
}

std::size_t History::NightOf(const Launch& run) const { return NightAt(nights_, run); }

// A host may miss a night now and then, so it must be away for over twice as long as ever before.
std::vector<const Series*> History::HostsThatLeft() const {
  std::vector<const Series*> gone;
  for (const Series& host : hosts_) {
    std::size_t longest = 1;
    for (std::size_t run = 1; run < host.runs.size(); ++run) {
      longest = std::max(longest, NightOf(*host.runs[run]) - NightOf(*host.runs[run - 1]));
    }
    if (nights_.size() - 1 - NightOf(*host.runs.back()) > 2 * longest) gone.push_back(&host);
  }
  return gone;
}

// Shared steps are sought at each upgrade, and then on each night on which several hosts step for
// no known reason.
void History::JudgeAcrossHosts(double threshold) {
  for (std::size_t track = 0; track < series_->tracks.size(); ++track) {
    const double own = std::max(threshold, series_->tracks[track].least_threshold);
    for (const auto& [upgrade, starts] : upgrades_) ShareStep(timelines_, track, starts, own);
    std::vector<std::pair<std::size_t, std::size_t>> nights;  // The number of hosts comes first.
    for (const auto& [night, hosts] : UnexplainedStepsByNight(track)) {
      if (hosts > 1) nights.emplace_back(hosts, night);
    }
    std::ranges::sort(nights, std::greater());
    for (const auto& [hosts, night] : nights) {
      // A night with more hosts may have taken these steps.
      if (UnexplainedStepsByNight(track)[night] < 2) continue;
      ShareStep(timelines_, track, FirstRunsOf(night), own);
    }
    DropChanceChanges(timelines_, track);
  }
}

std::map<std::size_t, std::size_t> History::UnexplainedStepsByNight(std::size_t track) const {
  std::map<std::size_t, std::size_t> counts;
  for (const Timeline& timeline : timelines_) {
    for (const Step& step : timeline.changes()[track].steps) {
      if (!timeline.UpgradeBetween(step.previous_run, step.first_run).empty()) continue;
      ++counts[NightOf(*timeline.series().runs[step.first_run])];
    }
  }
  return counts;
}

std::vector<HostRun> History::FirstRunsOf(std::size_t night) const {
  std::vector<HostRun> starts;
  for (std::size_t host = 0; host < hosts_.size(); ++host) {
    const Launches& runs = hosts_[host].runs;
    const auto first = std::ranges::lower_bound(runs, nights_[night], {},
                                                [](const Launch* run) { return *run->date; });
    if (first == runs.end() || NightOf(**first) != night) continue;
    starts.push_back({host, static_cast<std::size_t>(first - runs.begin())});
  }
  return starts;
}

}  // namespace rankbench::compare
