#include "rankbench/tools/compare/commands/history/series.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <limits>
#include <map>
#include <string_view>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/regex.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/report/header.h"
#include "rankbench/common/result/axis.h"
#include "rankbench/tools/compare/gate/outcome.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// Such as GIT_COMMIT_HASH, git_sha, gitRev or revision.
bool NamesCommit(std::string_view key) {
  static const Regex words("commit|revision|changeset|(^|[^a-z])(git|(sha|rev|hash)([^a-z]|$))");
  return words.FoundIn(InLowerCase(key));
}

void RequireKey(const std::vector<Launch>& launches, const std::string& key) {
  if (std::ranges::any_of(launches, [&](const Launch& launch) {
        return launch.context.contains(key) ||
               (key == "driver_version" && !DriverOf(launch.context).empty());
      })) {
    return;
  }
  std::vector<std::string> keys;
  for (const auto& [known, value] : launches.back().context) keys.push_back(known);
  throw InputError(Format("no run has the context key '{}'. The latest has {}", key,
                          Excerpt(Join(keys, ", "), 1000)));
}

// A benchmark that has no time in most launches has none in the run.
Launch MedianOfLaunches(const Launches& launches) {
  Launch run = *launches.front();
  run.path = std::filesystem::path(run.path).parent_path();
  run.rows.clear();
  for (Track& track : Align(launches)) {
    std::erase(track.results, nullptr);
    std::ranges::sort(track.results, {}, [&](const Row* row) {
      const double value = Measured(row, FollowedOf(track));
      return std::isnan(value) ? std::numeric_limits<double>::infinity() : value;
    });
    run.rows.push_back(*track.results[track.results.size() / 2]);
  }
  return run;
}

// A driver is named alone, since what comes with it can differ from host to host.
std::string NameUpgrade(const Launch& before, const Launch& after,
                        const std::vector<ContextChange>& changes) {
  const std::string old_driver = DriverOf(before.context);
  const std::string driver = DriverOf(after.context);
  if (driver != old_driver && !driver.empty() && !old_driver.empty()) return "driver " + driver;
  std::vector<std::string> parts;
  for (const ContextChange& change : changes) {
    if (NamesDriver(change.key) || !(IsSetting(change.key) || change.key.ends_with("_version"))) {
      continue;
    }
    parts.push_back(Format("{} {}", change.key, change.contender.value_or("(unset)")));
  }
  return Join(parts, ", ");
}

// A family may ask for a larger threshold than the option's.
void DropSmallChanges(double threshold, Changes& changes) {
  const auto is_small = [&](const Step& step) {
    return std::abs(step.after - step.before) < std::log1p(threshold);
  };
  std::erase_if(changes.steps, is_small);
  std::erase_if(changes.episodes, [&](const Episode& episode) { return is_small(episode.start); });
  if (changes.newest && is_small(*changes.newest)) changes.newest.reset();
}

std::vector<Outage> FindOutages(const std::vector<Track>& tracks) {
  std::vector<Outage> outages;
  for (std::size_t track = 0; track < tracks.size(); ++track) {
    const auto& results = tracks[track].results;
    const auto is = [&](std::size_t run, Status status) {
      return run < results.size() && results[run] != nullptr && results[run]->status == status;
    };
    std::size_t last_time = results.size();
    while (last_time > 0 && !is(last_time, Status::kMeasured)) --last_time;
    std::size_t worked = 0;
    bool working = false;
    for (std::size_t run = 0; run < results.size(); ++run) {
      if (is(run, Status::kMeasured)) {
        worked = run;
        working = true;
      } else if (working && ((is(run, Status::kFailed) && !is(run + 1, Status::kMeasured)) ||
                             (is(run, Status::kSkipped) && run > last_time))) {
        outages.push_back({track, worked, run});
        working = false;
      }
    }
  }
  return outages;
}

}  // namespace

std::string_view FollowedOf(const Track& track) {
  const CounterInfo* counter = JudgedCounter(track);
  return counter != nullptr ? std::string_view(counter->name) : kRealTime;
}

std::vector<Launch> MergeNights(const std::vector<Launch>& launches, const std::string& archive) {
  std::vector<Launch> runs;
  for (const auto& members : GroupIndices(launches.size(), [&](std::size_t i) {
         const Launch& launch = launches[i];
         const std::filesystem::path path = launch.path;
         const std::string folder = path.parent_path().lexically_relative(archive);
         if (!path.filename().string().starts_with("launch_") || !DateInPath(folder)) {
           return launch.path;
         }
         return Format("{}\n{}\n{}\n{}", folder, HostOf(launch), KindOf(launch),
                       DriverOf(launch.context));
       })) {
    Launches night;
    night.reserve(members.size());
    for (const std::size_t member : members) night.push_back(&launches[member]);
    runs.push_back(night.size() == 1 ? *night.front() : MedianOfLaunches(night));
  }
  return runs;
}

std::vector<Series> SplitIntoSeries(const std::vector<Launch>& launches,
                                    const HistoryOptions& options) {
  for (const std::string& key : options.series_keys) RequireKey(launches, key);
  if (!options.by.empty()) RequireKey(launches, options.by);
  std::map<std::string, Launches> kinds;
  for (const Launch& launch : launches) {
    kinds[KindOf(launch, options.series_keys, options.by)].push_back(&launch);
  }

  std::vector<Series> all;
  for (const auto& [label, runs] : kinds) {
    Series series{.label = label, .runs = runs, .tracks = Align(runs)};
    if (label.empty()) series.label = kinds.size() == 1 ? "all runs" : "other runs";
    for (const Track& track : series.tracks) {
      if (series.IsReference(track) && !options.filter.Admits(track.name.text())) {
        series.hidden_references.push_back(track);
      }
    }
    std::erase_if(series.tracks,
                  [&](const Track& track) { return !options.filter.Admits(track.name.text()); });
    series.sweeps = SweepsOf(series.tracks);
    if (!series.tracks.empty()) all.push_back(std::move(series));
  }
  if (std::ranges::all_of(launches, [](const Launch& run) { return run.rows.empty(); })) {
    throw InputError("every run ended before its first benchmark");
  }
  if (all.empty()) throw InputError("--filter matches no benchmark");
  return all;
}

Timeline::Timeline(const Series& series, double threshold)
    : series_(&series), outages_(FindOutages(series.tracks)) {
  const std::size_t runs = series.runs.size();
  std::map<std::string, std::vector<std::size_t>> runs_by_changed_key;
  for (std::size_t run = 1; run < runs; ++run) {
    for (const ContextChange& change : ChangesBetween(run - 1, run)) {
      runs_by_changed_key[change.key].push_back(run);
    }
  }
  std::vector<bool> eventful(runs);
  for (const auto& [key, changed_at] : runs_by_changed_key) {
    const bool on_most_runs = changed_at.size() > 2 && changed_at.size() > runs / 2;
    // A folder with one run per driver changes the driver every time, and that is the news.
    if (!on_most_runs || key.ends_with("_version")) {
      for (const std::size_t run : changed_at) eventful[run] = true;
    } else if (!NamesCommit(key)) {
      // A commit on every run makes no step likelier, but where there is one, it says where to
      // look.
      routine_keys_.insert(key);
    }
  }
  upgrades_.resize(runs);
  for (std::size_t run = 1; run < runs; ++run) {
    if (!eventful[run]) continue;
    upgrades_[run] =
        NameUpgrade(*series.runs[run - 1], *series.runs[run], ChangesBetween(run - 1, run));
  }

  Matrix logarithms;
  for (const Track& track : series.tracks) {
    const bool is_idle = JudgedCounter(track) == nullptr && HasNoWork(track.results);
    logarithms.push_back(is_idle ? std::vector(runs, kAbsent)
                                 : Logarithms(track.results, FollowedOf(track)));
  }
  changes_ = FindChanges(logarithms, series.sweeps, eventful, threshold);
  for (std::size_t track = 0; track < changes_.size(); ++track) {
    DropSmallChanges(series.tracks[track].least_threshold, changes_[track]);
  }
}

std::string Timeline::UpgradeBetween(std::size_t earlier_run, std::size_t later_run) const {
  for (std::size_t run = later_run; run > earlier_run; --run) {
    if (!upgrades_[run].empty()) return upgrades_[run];
  }
  return "";
}

std::vector<ContextChange> Timeline::ChangesBetween(std::size_t earlier_run,
                                                    std::size_t later_run) const {
  auto changes =
      DiffContexts(series_->runs[earlier_run]->context, series_->runs[later_run]->context);
  std::erase_if(changes,
                [&](const ContextChange& change) { return routine_keys_.contains(change.key); });
  return changes;
}

}  // namespace rankbench::compare
