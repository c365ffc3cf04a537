#include "rankbench/tools/compare/commands/history/across_hosts.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <optional>
#include <set>
#include <utility>

#include "rankbench/common/base/statistics.h"
#include "rankbench/tools/compare/stats/distributions.h"

namespace rankbench::compare {
namespace {

// Noise can put a host's own step this many runs from where it was.
constexpr std::size_t kMostRunsOff = 2;

bool IsNear(std::size_t a, std::size_t b) {
  return std::max(a, b) - std::min(a, b) <= kMostRunsOff;
}

// The levels on either side of `run`, each as far as nothing else happened. Empty if either has
// under two runs, or if an episode is in the way.
std::optional<Step> StepAt(const Timeline& timeline, std::size_t track, std::size_t run) {
  constexpr std::size_t kMostRuns = 10;
  const Track& own = timeline.series().tracks[track];
  if (JudgedCounter(own) == nullptr && HasNoWork(own.results)) return std::nullopt;
  std::size_t begin = run - std::min(run, kMostRuns);
  std::size_t end = std::min(run + kMostRuns, own.results.size());
  const auto stop_at = [&](std::size_t edge) {
    if (edge < run) begin = std::max(begin, edge);
    if (edge > run) end = std::min(end, edge);
  };
  for (std::size_t edge = begin + 1; edge < end; ++edge) {
    if (!timeline.UpgradeBetween(edge - 1, edge).empty()) stop_at(edge);
  }
  const Changes& changes = timeline.changes()[track];
  for (const Step& step : changes.steps) {
    if (!IsNear(step.first_run, run)) stop_at(step.first_run);
  }
  for (const Episode& episode : changes.episodes) {
    if (episode.start.first_run <= run && run <= episode.next_run) return std::nullopt;
    stop_at(episode.start.first_run);
    stop_at(episode.next_run);
  }
  const auto values = [&](std::size_t from, std::size_t to) {
    return Logarithms(std::span(own.results).subspan(from, to - from), FollowedOf(own));
  };
  const std::vector<double> before = values(begin, run);
  const std::vector<double> after = values(run, end);
  if (Present(before).size() < 2 || Present(after).size() < 2) return std::nullopt;
  if (std::isnan(before.back()) || std::isnan(after.front())) return std::nullopt;
  return Step{run - 1, run, MedianOfPresent(before), MedianOfPresent(after), /*is_shared=*/true};
}

double Height(const Step& step) { return step.after - step.before; }

// One benchmark on one host, cut wherever a step or an episode begins or ends.
struct Stretches {
  Stretches(const Timeline& timeline, std::size_t track) {
    const Track& own = timeline.series().tracks[track];
    values = Logarithms(own.results, FollowedOf(own));
    edges = {0, values.size()};
    for (const Step& step : timeline.changes()[track].steps) edges.insert(step.first_run);
    for (const Episode& episode : timeline.changes()[track].episodes) {
      edges.insert({episode.start.first_run, episode.next_run});
    }
  }

  // The values from that edge to the next.
  std::vector<double> From(std::size_t edge) const {
    return Present(std::span(values).subspan(edge, *edges.upper_bound(edge) - edge));
  }
  std::vector<double> Before(std::size_t edge) const { return From(*std::prev(edges.find(edge))); }

  std::vector<double> values;
  std::set<std::size_t> edges;
};

// How the runs of all hosts scatter around their levels.
class FleetNoise {
 public:
  explicit FleetNoise(const std::vector<Stretches>& hosts) {
    for (const Stretches& host : hosts) {
      for (const std::size_t edge : host.edges) {
        if (edge == host.values.size()) continue;
        const std::vector<double> values = host.From(edge);
        const double level = MedianOfPresent(values);
        for (const double value : values) residuals_.push_back(value - level);
      }
    }
    std::ranges::sort(residuals_);
  }

  double runs() const { return static_cast<double>(residuals_.size()); }

  // How many runs lie beyond `distance`, which has a sign.
  double Beyond(double distance) const {
    const auto split = std::ranges::lower_bound(residuals_, distance);
    return static_cast<double>(distance > 0 ? residuals_.end() - split
                                            : split - residuals_.begin());
  }

  // As in LevelFit::LogChance, with the runs of the whole fleet: h of the m values of a level lie
  // over halfway from `base`, which happens somewhere with a chance of runs * C(m, h) * p^h.
  bool Explains(std::span<const double> level, double base) const {
    constexpr double kMostChance = 0.001;
    const double half_gap = (Median(level) - base) / 2;
    const double outliers = Beyond(half_gap);
    if (outliers < 2) return false;  // One bad night does not make a rate.
    const auto m = static_cast<double>(level.size());
    double log_chance = std::log(runs());
    double h = 0;
    for (const double value : level) {
      if ((value - base) / half_gap <= 1) continue;
      log_chance += std::log((outliers + 1) / runs() * (m - h) / (h + 1));
      ++h;
    }
    return log_chance > std::log(kMostChance);
  }

 private:
  std::vector<double> residuals_;
};

}  // namespace

// A step near the threshold is lost in the noise of many a host, but not in that of the fleet. With
// d the difference of each host's two levels, the fleet has stepped if the median of d is over the
// threshold and a t test of d holds at 1%, shared among the benchmarks. Each host whose d is over
// half that median then has the step, in place of any that it found nearby.
//
// That could hide a fault which struck one host at about that time. So a host with a step of its
// own of over twice the median takes no part, and keeps it.
void ShareStep(std::vector<Timeline>& timelines, std::size_t track, std::span<const HostRun> starts,
               double threshold) {
  constexpr double kLevel = 0.01;
  constexpr std::size_t kFewestHosts = 3;
  std::vector<std::pair<Changes*, Step>> hosts;
  for (const auto& [host, run] : starts) {
    if (const std::optional<Step> step = StepAt(timelines[host], track, run)) {
      hosts.emplace_back(&timelines[host].ChangesOf(track), *step);
    }
  }
  const auto heights = [&] {
    std::vector<double> all;
    all.reserve(hosts.size());
    for (const auto& [changes, step] : hosts) all.push_back(Height(step));
    return all;
  };
  const double median = MedianOfPresent(heights());
  if (!(std::abs(median) > std::log1p(threshold))) return;
  const auto is_alike = [&](const Step& step) { return std::abs(Height(step) / median - 1) < 1; };
  std::erase_if(hosts, [&](const auto& host) {
    return std::ranges::any_of(host.first->steps, [&](const Step& own) {
      return IsNear(own.first_run, host.second.first_run) && !is_alike(own);
    });
  });
  if (hosts.size() < kFewestHosts) return;
  const std::vector<double> d = heights();
  const auto count = static_cast<double>(d.size());
  const auto benchmarks = static_cast<double>(timelines.front().changes().size());
  const double least =
      StudentCritical(kLevel / benchmarks, count - 1) * StandardDeviation(d) / std::sqrt(count);
  if (std::abs(Mean(d)) <= least) return;

  for (const auto& [changes, step] : hosts) {
    if (Height(step) / median <= 0.5) continue;
    const std::size_t run = step.first_run;
    std::erase_if(changes->steps, [&](const Step& own) { return IsNear(own.first_run, run); });
    changes->steps.insert(std::ranges::upper_bound(changes->steps, run, {}, &Step::first_run),
                          step);
    if (changes->newest && std::abs(changes->newest->after - step.after) < std::abs(median) / 2) {
      changes->newest.reset();
    }
  }
}

// Among many hosts, some have several slow nights in a row by chance, and a host's own few runs do
// not show how common those are. So a level that the fleet's outliers explain is dropped, and so is
// a newest run if over one run in a hundred went two thirds as far. That hides a fault for as long
// as it looks like the slow nights of the other hosts, which is a few runs at most if they are
// rare.
void DropChanceChanges(std::vector<Timeline>& timelines, std::size_t track) {
  constexpr double kNear = 2.0 / 3;
  constexpr double kRare = 0.01;
  std::vector<Stretches> hosts;
  hosts.reserve(timelines.size());
  for (const Timeline& timeline : timelines) hosts.emplace_back(timeline, track);
  const FleetNoise noise(hosts);
  double standing_out = 0;
  for (const Timeline& timeline : timelines) {
    standing_out += timeline.changes()[track].newest ? 1 : 0;
  }

  for (std::size_t host = 0; host < hosts.size(); ++host) {
    const Stretches& own = hosts[host];
    Changes& changes = timelines[host].ChangesOf(track);
    std::erase_if(changes.steps, [&](const Step& step) {
      const std::vector<double> before = own.Before(step.first_run);
      const std::vector<double> after = own.From(step.first_run);
      if (step.is_shared || before.empty() || after.empty()) return false;
      return after.size() <= before.size() ? noise.Explains(after, step.before)
                                           : noise.Explains(before, step.after);
    });
    std::erase_if(changes.episodes, [&](const Episode& episode) {
      return noise.Explains(own.From(episode.start.first_run), episode.start.before);
    });
    if (changes.newest && noise.Beyond(kNear * Height(*changes.newest)) - standing_out >
                              std::max(1.0, kRare * noise.runs())) {
      changes.newest.reset();
    }
  }
}

}  // namespace rankbench::compare
