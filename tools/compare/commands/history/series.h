#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/gate/comparison.h"
#include "rankbench/tools/compare/model/sweep.h"
#include "rankbench/tools/compare/stats/steps.h"

namespace rankbench::compare {

struct HistoryOptions {
  std::vector<std::string> series_keys;  // Empty for the kind of machine.
  std::string by;
  Filter filter;
  double threshold = kDefaultThreshold;
};

// The runs of one kind of machine, oldest first. It points into the launches.
struct Series {
  std::string label;
  Launches runs;
  std::vector<Track> tracks;
  Sweeps sweeps;
  std::vector<Track> hidden_references;  // Those that --filter leaves out still tell the drift.

  bool IsReference(const Track& track) const { return runs.back()->IsReference(track.name); }
};

// What a history follows, as Measured names it: the JudgedCounter, or else the time.
std::string_view FollowedOf(const Track& track);

// One run for the launches that `ab` recorded on a host into a dated folder under `archive`. It has
// each benchmark's median launch. Left apart, the launches of one bad night would pass for a level.
std::vector<Launch> MergeNights(const std::vector<Launch>& launches, const std::string& archive);

// Throws InputError for a key that no run has, or a filter that matches nothing.
std::vector<Series> SplitIntoSeries(const std::vector<Launch>& launches,
                                    const HistoryOptions& options);

// A benchmark that worked, and from some run on fails, or is skipped for good. One bad night does
// not count, unless it is the latest.
struct Outage {
  std::size_t track = 0;
  std::size_t previous_run = 0;  // Its last with a time.
  std::size_t first_run = 0;
};

// What changed in the context from each run to the next, and where the benchmarks step or fail.
class Timeline {
 public:
  Timeline(const Series& series, double threshold);

  const Series& series() const { return *series_; }

  // By track.
  const std::vector<Changes>& changes() const { return changes_; }

  const std::vector<Outage>& outages() const { return outages_; }

  // The keys that change on most runs and so explain nothing, such as a host's name under a
  // scheduler. A version or a commit is never among them.
  const std::set<std::string>& routine_keys() const { return routine_keys_; }

  // The software or setting that came last in between, such as "driver 590.44", or empty.
  std::string UpgradeBetween(std::size_t earlier_run, std::size_t later_run) const;

  // For a step that only a fleet as a whole can show.
  Changes& ChangesOf(std::size_t track) { return changes_[track]; }

  // Without the routine keys.
  std::vector<ContextChange> ChangesBetween(std::size_t earlier_run, std::size_t later_run) const;

 private:
  const Series* series_;
  std::set<std::string> routine_keys_;
  std::vector<std::string> upgrades_;  // By the first run after them.
  std::vector<Changes> changes_;
  std::vector<Outage> outages_;
};

}  // namespace rankbench::compare
