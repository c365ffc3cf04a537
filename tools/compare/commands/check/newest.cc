#include "rankbench/tools/compare/commands/check/newest.h"

#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/judge/verdict.h"
#include "rankbench/common/result/inventory.h"
#include "rankbench/tools/compare/gate/context.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/lost_launches.h"

namespace rankbench::compare {
namespace {

// The date in the file, and then the time at which it was written. A date in the path holds for a
// whole day, within which the time of writing still tells the order.
std::pair<double, double> TimeOf(const Launch& launch) {
  constexpr double kDay = 24 * 3600;
  struct stat status{};
  const double written = stat(launch.path.c_str(), &status) == 0
                             ? static_cast<double>(status.st_mtim.tv_sec) +
                                   static_cast<double>(status.st_mtim.tv_nsec) / 1e9
                             : 0;
  if (launch.date) return {*launch.date, written};
  const auto day = DateInPath(launch.path);
  return {day ? std::clamp(written, *day, *day + kDay - 1) : written, written};
}

std::vector<std::string> SortedHostsOf(const Launch& run) {
  std::vector<std::string> hosts = HostsOf(run);
  std::ranges::sort(hosts);
  return hosts;
}

// 0 for any other run. A file that was cut short has lost its timeline, so any burn-in is as long.
double BurnInSeconds(const Launch& run) {
  if (!run.timeline.seconds.empty()) return run.timeline.seconds.back();
  return run.context.contains("burn_in_rounds") ? 1 : 0;
}

// Neither an empty file nor one that was cut short says which families it was to run. They are
// taken to be those in half of its hosts' whole results. Where it has under two, which may be just
// a rerun, all results on as many hosts count.
void GuessFamilies(std::vector<Launch>& launches) {
  const auto is_cut = [](const Launch& run) {
    return !run.incomplete.empty() && run.families.empty() && !IsFromNcclTests(run);
  };
  if (std::ranges::none_of(launches, is_cut)) return;
  struct Tally {
    int runs = 0;
    std::map<std::string, std::pair<int, const FamilyInfo*>> families;
  };
  std::map<std::vector<std::string>, Tally> by_hosts;
  std::map<std::size_t, Tally> by_size;
  for (const Launch& run : launches) {
    if (!run.incomplete.empty() || run.families.empty()) continue;
    const std::vector<std::string> hosts = SortedHostsOf(run);
    for (Tally* tally : {&by_hosts[hosts], &by_size[hosts.size()]}) {
      ++tally->runs;
      for (const auto& [name, info] : run.families) {
        ++tally->families.try_emplace(name, 0, &info).first->second.first;
      }
    }
  }
  for (Launch& run : launches) {
    if (!is_cut(run)) continue;
    const std::vector<std::string> hosts = SortedHostsOf(run);
    const Tally& tally = by_hosts[hosts].runs > 1 ? by_hosts[hosts] : by_size[hosts.size()];
    for (const auto& [name, seen] : tally.families) {
      if (2 * seen.first >= tally.runs) run.families.emplace(name, *seen.second);
    }
  }
}

bool WasBad(const Launch& run) {
  return !run.incomplete.empty() || JudgeRun(run, HostsOf(run)).health <= Health::kSuspect;
}

// Whether `newer` would have shown a fault that `older` could. One that needs heat takes a burn-in
// of about the same length.
bool TestsAsHard(const Launch& newer, const Launch& older, bool was_bad) {
  constexpr double kLeastLength = 0.75;
  const auto is_dry = [](const Launch& run) { return ValueOf(run.context, "dry_run") == "true"; };
  if (is_dry(newer) && !is_dry(older)) return false;
  if (ValueOf(newer.context, "backend") == "host" && ValueOf(older.context, "backend") == "cuda") {
    return false;
  }
  return !was_bad || BurnInSeconds(newer) >= kLeastLength * BurnInSeconds(older);
}

// What the newer runs of one set of hosts have measured.
class NewerRuns {
 public:
  // Takes from `older` the rows that they have. Returns whether it still has something to say.
  bool Trim(Launch& older, bool was_bad) {
    const int ranks = RanksOf(older);
    // It may have crashed in a family that no newer run has tried on as many ranks.
    const auto untried = std::ranges::find_if(older.families, [&](const auto& family) {
      const auto most = most_ranks_.find(family.first);
      return most == most_ranks_.end() || most->second < ranks;
    });
    const bool is_open = !older.incomplete.empty() && untried != older.families.end();
    if (is_open && has_rankbench_) {
      older.incomplete += Format("; no later run has tried {} on as many ranks", untried->first);
    }
    if (older.rows.empty()) {
      // A program of nccl-tests is one of several, and stands in only for its own like.
      return is_open || ((!has_rankbench_ || IsFromNcclTests(older)) &&
                         !file_names_.contains(FileNameOf(older)));
    }
    if (RanOnOtherGpus(older)) return true;
    std::erase_if(older.rows, [&](const Row& row) {
      const auto newer = rows_.find(row.name.text());
      if (newer == rows_.end()) {
        // Its names differ where a GPU was missing then.
        const auto most = most_ranks_.find(VariantOf(row));
        return most != most_ranks_.end() && most->second > ranks;
      }
      if (newer->second->status == Status::kSkipped) {
        return row.status == Status::kSkipped || (row.status == Status::kMeasured && !was_bad);
      }
      if (std::abs(row.seconds / newer->second->seconds - 1) < kAlike) {
        ++newer->second->counters[std::string(kOlderAlike)];
      }
      return true;
    });
    return is_open || !older.rows.empty();
  }

  // The launch's rows must stay where they are.
  void Add(Launch& launch) {
    for (Row& row : launch.rows) rows_.emplace(row.name.text(), &row);
    earliest_ = launch.date.value_or(0);
    gpus_.merge(GpusOf(launch));
    if (!launch.incomplete.empty()) return;
    file_names_.insert(FileNameOf(launch));
    if (IsFromNcclTests(launch)) return;
    has_rankbench_ = true;
    for (const Row& row : launch.rows) {
      // Other families may always be skipped, as a chain is on one rank.
      if (row.status == Status::kSkipped && HasHealthyShare(launch.Describe(row.name.family()))) {
        continue;
      }
      for (const std::string& key : {row.name.family(), VariantOf(row)}) {
        most_ranks_[key] = std::max(most_ranks_[key], RanksOf(launch));
      }
    }
  }

 private:
  static constexpr double kAlike = 0.1;  // Half of the default threshold.

  static std::string VariantOf(const Row& row) {
    return row.name.family() + '/' + Join(row.name.variants(), "/");
  }

  static int RanksOf(const Launch& launch) {
    return ParseNumber<int>(ValueOf(launch.context, "ranks")).value_or(0);
  }

  static std::string FileNameOf(const Launch& launch) {
    return WithoutNumbers(std::filesystem::path(launch.path).filename().native());
  }

  static std::set<std::string> GpusOf(const Launch& launch) {
    const std::string addresses = ValueOf(launch.context, kGpuAddressesKey);
    const std::vector<std::string_view> gpus = Split(addresses, ',');
    return {gpus.begin(), gpus.end()};
  }

  // A host may be tested one GPU at a time, and each such job may see only its own. Otherwise a run
  // on all GPUs is replaced whatever their addresses, which can change with a repair.
  bool RanOnOtherGpus(const Launch& older) const {
    constexpr double kHour = 3600;
    return !std::ranges::includes(gpus_, GpusOf(older)) &&
           (RanksOf(older) < LeastCount(older.context, kGpuCountKey) ||
            earliest_ - older.date.value_or(0) < kHour);
  }

  double earliest_ = 0;
  std::set<std::string> gpus_;
  std::unordered_map<std::string_view, Row*> rows_;
  std::map<std::string, int> most_ranks_;  // By family, and by variant.
  std::set<std::string> file_names_;
  bool has_rankbench_ = false;
};

// Takes from `older` what the runs after it have tested again, and returns whether it still counts.
// These are the `kept` ones and the `burn_ins`, which it joins if it is one. They stay whole there,
// since a burn-in that a short run has replaced still clears a bad one before it.
bool TrimByNewer(Launch& older, std::span<Launch> kept, std::vector<Launch>& burn_ins) {
  if (BurnInSeconds(older) > 0) burn_ins.push_back(older);
  if (kept.empty()) return true;
  const bool was_bad = WasBad(older);
  NewerRuns newer;
  const auto add = [&](std::span<Launch> runs) {
    for (Launch& run : runs) {
      if (TestsAsHard(run, older, was_bad)) newer.Add(run);
    }
  };
  add(kept);
  if (was_bad && BurnInSeconds(older) > 0) add(std::span(burn_ins).first(burn_ins.size() - 1));
  return newer.Trim(older, was_bad);
}

// Containers may all have one host name, and only the last of them would be judged. No repair puts
// other GPUs in the same slots within minutes.
void RefuseNamesakes(const Launch& newer, const Launch& older) {
  constexpr double kShortestRepair = 600;
  const auto differ = [&](const char* key) {
    return ValueOf(newer.context, key) != ValueOf(older.context, key);
  };
  if (newer.date.value_or(0) - older.date.value_or(0) < kShortestRepair &&
      newer.context.contains(kGpuUuidsKey) && older.context.contains(kGpuUuidsKey) &&
      differ(kGpuUuidsKey) && !differ(kGpuAddressesKey) && HostsOf(newer).size() == 1) {
    throw InputError(
        Format("{} and {} are from two machines that are both called '{}'. Give each a host name "
               "of its own",
               older.path, newer.path, Excerpt(HostsOf(newer)[0])));
  }
}

}  // namespace

void KeepNewest(FleetRuns& runs, Warnings& warnings) {
  std::map<std::vector<std::string>,
           std::multimap<std::pair<double, double>, Launch*, std::greater<>>>
      by_hosts;
  std::set<const Launch*> without_date;
  GuessFamilies(runs.launches);
  std::ranges::reverse(runs.launches);  // Of equal times, the later name is the newer.
  for (Launch& launch : runs.launches) {
    if (!launch.date && !DateInPath(launch.path)) without_date.insert(&launch);
    launch.date = by_hosts[SortedHostsOf(launch)].emplace(TimeOf(launch), &launch)->first.first;
  }
  std::vector<Launch> kept;
  kept.reserve(runs.launches.size());
  std::vector<std::string> undated;
  for (const auto& [hosts, by_time] : by_hosts) {
    const std::size_t first = kept.size();
    std::vector<Launch> burn_ins;
    for (auto next = by_time.begin(); next != by_time.end(); ++next) {
      Launch& launch = *next->second;
      const bool has_older = std::next(next) != by_time.end();
      if (has_older) RefuseNamesakes(launch, *std::next(next)->second);
      const bool broke = !launch.incomplete.empty() ||
                         std::ranges::count(launch.rows, Status::kFailed, &Row::status) > 0;
      const bool counts = TrimByNewer(launch, std::span(kept).subspan(first), burn_ins);
      const bool time_decided = !counts || (broke && has_older);
      if (time_decided && without_date.contains(&launch)) undated.push_back(launch.path);
      if (counts) {
        kept.push_back(std::move(launch));
      } else if (broke) {
        runs.notes.push_back(launch.path + " went wrong, but a newer run counts instead");
      }
    }
  }
  runs.launches = std::move(kept);
  if (undated.empty()) return;
  warnings.push_back(
      Format("{} with no date inside or in the name, such as {}, placed by time of writing, which "
             "cp keeps only with -p",
             Count(undated.size(), "file"), undated.front()));
}

}  // namespace rankbench::compare
