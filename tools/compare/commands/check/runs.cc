#include "rankbench/tools/compare/commands/check/runs.h"

#include <strings.h>
#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <functional>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/result/inventory.h"
#include "rankbench/tools/compare/gate/context.h"
#include "rankbench/tools/compare/model/date.h"
#include "rankbench/tools/compare/model/format.h"
#include "rankbench/tools/compare/read/lost_launches.h"

namespace rankbench::compare {
namespace {

namespace fs = std::filesystem;

using HostNames = std::vector<std::string>;

bool IsLetterOrDigit(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

std::string WithoutDomain(const std::string& host) { return host.substr(0, host.find('.')); }

// Slurm and nccl-tests may drop a host's domain, so "n1" and "n1.site" are one host, unless there
// is an "n1.other" too. Slurm's name may also be another altogether. A result that is named after a
// listed host, and holds no listed host, shows which is meant.
std::map<std::string, std::string> FindAliases(const HostNames& names,
                                               const std::vector<Launch>& launches) {
  const std::set<std::string> listed(names.begin(), names.end());
  std::set<std::string> present;
  for (const Launch& launch : launches) {
    for (const std::string& host : HostsOf(launch)) present.insert(host);
  }
  std::map<std::string, std::set<std::string>> forms;
  for (const std::string& host : names) forms[WithoutDomain(host)].insert(host);
  for (const std::string& host : present) forms[WithoutDomain(host)].insert(host);
  std::map<std::string, std::string> aliases;
  for (const auto& [bare, both] : forms) {
    if (both.size() != 2 || !both.contains(bare)) continue;
    const std::string& full = *both.rbegin();
    const std::string& name = listed.contains(full) ? full : bare;
    if (!listed.contains(full) || !listed.contains(bare)) aliases[bare] = aliases[full] = name;
    if (aliases.contains(bare)) present.insert(name);
  }
  for (const Launch& launch : launches) {
    const HostNames hosts = HostsOf(launch);
    if (hosts.size() != 1 || listed.contains(hosts[0]) || aliases.contains(hosts[0])) continue;
    const std::string name = fs::path(launch.path).stem();
    if (listed.contains(name) && present.insert(name).second) aliases[hosts[0]] = name;
  }
  return aliases;
}

void UseOneNameForEachHost(const HostNames& listed, std::vector<Launch>& launches) {
  const std::map<std::string, std::string> aliases = FindAliases(listed, launches);
  const auto rename = [&](std::string& host) {
    if (const auto alias = aliases.find(host); alias != aliases.end()) host = alias->second;
  };
  for (Launch& launch : launches) {
    HostNames hosts = HostsOf(launch);
    std::ranges::for_each(hosts, rename);
    launch.context["host_names"] = Join(hosts, ",");
    std::ranges::for_each(launch.findings, rename, &Finding::host);
  }
}

// Tells the hosts of a file from its path, if most results are named after their hosts.
class FileNaming {
 public:
  FileNaming(const std::vector<Launch>& launches, const HostNames& listed) {
    for (const std::string& host : listed) Learn(host);
    for (const Launch& launch : launches) {
      for (const std::string& host : HostsOf(launch)) Learn(host);
    }
    for (const Launch& launch : launches) {
      const HostNames hosts = HostsOf(launch);
      const fs::path path = launch.path;
      const auto is_in = [&](const std::string& part) {
        return std::ranges::is_permutation(HostsIn(part), hosts);
      };
      by_file_ += is_in(path.filename()) ? 1 : -1;
      by_folder_ += is_in(path.parent_path().filename()) ? 1 : -1;
      if (hosts.size() == 1 && path.stem() == hosts[0]) bare_extensions_.insert(path.extension());
      models_.try_emplace({hosts.size(), ""}, &launch);
      models_.try_emplace({hosts.size(), path.extension()}, &launch);
      models_.try_emplace({hosts.size(), WithoutHosts(launch.path, hosts)}, &launch);
    }
  }

  HostNames HostsOfFile(const fs::path& path) const {
    HostNames hosts;
    if (by_file_ > 0) hosts = HostsIn(path.filename());
    if (hosts.empty() && by_folder_ > 0) hosts = HostsIn(path.parent_path().filename());
    // Names such as "gke-pool-x7kq" have no pattern, but begin alike. "crash.log" does not.
    if (hosts.empty() && by_file_ > 0 && shapes_.size() > 1 &&
        bare_extensions_.contains(path.extension())) {
      const std::string& first = known_.begin()->first;
      const auto differs = std::ranges::mismatch(first, known_.rbegin()->first).in1;
      const std::string start(first.begin(), std::find_if(first.begin(), differs, IsDigit));
      if (path.stem().string().starts_with(start)) hosts = {path.stem()};
    }
    return hosts;
  }

  // The name that the results have for `host`.
  std::string Resolve(const std::string& host) const {
    const auto known = known_.find(known_.contains(host) ? host : WithoutDomain(host));
    return known == known_.end() ? host : known->second;
  }

  // A result that was launched as this file's would have been, or null.
  const Launch* ModelFor(const std::string& path, const HostNames& hosts) const {
    for (const std::string& like :
         {WithoutHosts(path, hosts), fs::path(path).extension().string(), std::string()}) {
      const auto model = models_.find({hosts.size(), like});
      if (model != models_.end()) return model->second;
    }
    return nullptr;
  }

 private:
  void Learn(const std::string& host) {
    known_[host] = host;
    known_.emplace(WithoutDomain(host), host);
    shapes_.insert(WithoutNumbers(WithoutDomain(host)));
  }

  static std::string WithoutHosts(std::string path, const HostNames& hosts) {
    for (const std::string& host : hosts) {
      if (const std::size_t at = path.rfind(host); at != std::string::npos) {
        path.erase(at, host.size());
      }
    }
    return path;
  }

  // The longest runs of whole words that are a host's name, or one but for its numbers.
  HostNames HostsIn(const std::string& name) const {
    HostNames hosts;
    for (std::size_t start = 0; start < name.size(); ++start) {
      if (start > 0 && IsLetterOrDigit(name[start - 1])) continue;
      for (std::size_t end = name.size(); end > start; --end) {
        if (end < name.size() && IsLetterOrDigit(name[end])) continue;
        const std::string part = name.substr(start, end - start);
        if (!known_.contains(part) && !shapes_.contains(WithoutNumbers(part))) continue;
        hosts.push_back(Resolve(part));
        start = end;
        break;
      }
    }
    return hosts;
  }

  std::map<std::string, std::string> known_;  // Also by the name without a domain.
  std::set<std::string> shapes_;
  int by_file_ = 0;  // How many more results are named so than are not.
  int by_folder_ = 0;
  std::set<fs::path> bare_extensions_;  // Of the results whose name is just that of their host.
  std::map<std::pair<std::size_t, std::string>, const Launch*> models_;
};

// Puts a `lost` launch among the peers of its `model`.
void CopyKind(const Launch& model, Launch& lost) {
  for (const char* key : {"backend", "gpu_name", "gpu_shared", "gpu_shared_as", "cpu_model",
                          "caches", "layout", "rankbench_schema", "rankbench_version"}) {
    if (model.context.contains(key)) lost.context[key] = model.context.at(key);
  }
  if (IsFromNcclTests(model) &&
      fs::path(model.path).extension() == fs::path(lost.path).extension()) {
    lost.context.emplace(kSourceKey, kNcclTests);
  }
}

// Makes a crashed launch of each lost one whose hosts can be told.
void FindOwners(const HostNames& listed, FleetRuns& runs) {
  if (std::ranges::none_of(runs.unusable, &UnusableFile::is_lost)) return;
  const FileNaming naming(runs.launches, listed);
  std::vector<Launch> crashed;
  std::erase_if(runs.unusable, [&](const UnusableFile& file) {
    if (!file.is_lost) return false;
    std::error_code ignored;
    const Remains remains = fs::is_regular_file(file.path, ignored) ? Remains::Read(file.path)
                                                                    : Remains{.is_blank = false};
    HostNames hosts = naming.HostsOfFile(file.path);
    if (hosts.empty()) {
      for (const std::string& host : remains.hosts) hosts.push_back(naming.Resolve(host));
    }
    if (hosts.empty()) return false;
    std::ranges::sort(hosts);
    hosts.erase(std::ranges::unique(hosts).begin(), hosts.end());
    Launch& launch = crashed.emplace_back(
        Launch{.path = file.path, .incomplete = remains.is_blank ? remains.Describe() : file.why});
    if (const Launch* model = naming.ModelFor(file.path, hosts)) CopyKind(*model, launch);
    launch.context["host_names"] = Join(hosts, ",");
    return true;
  });
  std::ranges::move(crashed, std::back_inserter(runs.launches));
}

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

// What the newer runs of one set of hosts have measured.
class NewerRuns {
 public:
  // Takes from `older` the rows that they have. Returns whether it still has something to say.
  bool Trim(Launch& older) {
    if (older.rows.empty()) {
      // A program of nccl-tests is one of several, and stands in only for its own like.
      return (!has_rankbench_ || IsFromNcclTests(older)) &&
             !file_names_.contains(FileNameOf(older));
    }
    if (RanOnOtherGpus(older)) return true;
    const int ranks = RanksOf(older);
    std::erase_if(older.rows, [&](const Row& row) {
      const auto newer = rows_.find(row.name.text());
      if (newer == rows_.end()) {
        // Its names differ where a GPU was missing then.
        const auto most = most_ranks_.find(row.name.family());
        return most != most_ranks_.end() && most->second > ranks;
      }
      if (newer->second->status == Status::kSkipped) return row.status != Status::kFailed;
      if (std::abs(row.seconds / newer->second->seconds - 1) < kAlike) {
        ++newer->second->counters[std::string(kOlderAlike)];
      }
      return true;
    });
    return !older.rows.empty();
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
      int& most = most_ranks_[row.name.family()];
      most = std::max(most, RanksOf(launch));
    }
  }

 private:
  static constexpr double kAlike = 0.1;  // Half of the default threshold.

  static int RanksOf(const Launch& launch) {
    return ParseNumber<int>(ValueOf(launch.context, "ranks")).value_or(0);
  }

  static std::string FileNameOf(const Launch& launch) {
    return WithoutNumbers(fs::path(launch.path).filename().native());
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
  std::map<std::string, int> most_ranks_;  // By family.
  std::set<std::string> file_names_;
  bool has_rankbench_ = false;
};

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

void KeepNewest(FleetRuns& runs, Warnings& warnings) {
  std::map<HostNames, std::multimap<std::pair<double, double>, Launch*, std::greater<>>> by_hosts;
  std::set<const Launch*> without_date;
  // Of equal times, the later name is the newer.
  for (auto next = runs.launches.rbegin(); next != runs.launches.rend(); ++next) {
    Launch& launch = *next;
    HostNames hosts = HostsOf(launch);
    std::ranges::sort(hosts);
    if (!launch.date && !DateInPath(launch.path)) without_date.insert(&launch);
    launch.date = by_hosts[std::move(hosts)].emplace(TimeOf(launch), &launch)->first.first;
  }
  std::vector<Launch> kept;
  kept.reserve(runs.launches.size());
  std::vector<std::string> undated;
  for (const auto& [hosts, by_time] : by_hosts) {
    NewerRuns newer;
    for (auto next = by_time.begin(); next != by_time.end(); ++next) {
      Launch& launch = *next->second;
      if (std::next(next) != by_time.end()) RefuseNamesakes(launch, *std::next(next)->second);
      const bool broke = !launch.incomplete.empty() ||
                         std::ranges::count(launch.rows, Status::kFailed, &Row::status) > 0;
      if (newer.Trim(launch)) {
        newer.Add(kept.emplace_back(std::move(launch)));
        continue;
      }
      if (broke) runs.notes.push_back(launch.path + " went wrong, but a newer run counts instead");
      if (without_date.contains(&launch)) undated.push_back(launch.path);
    }
  }
  runs.launches = std::move(kept);
  if (undated.empty()) return;
  warnings.push_back(
      Format("{} with no date inside or in the name, such as {}, taken to be old by "
             "time of writing",
             Count(undated.size(), "file"), undated.front()));
}

}  // namespace

FleetRuns LoadRuns(const std::vector<std::string>& paths, const ReadOptions& options,
                   const std::vector<std::string>& listed, Warnings& warnings) {
  FleetRuns runs;
  runs.launches = LoadFleet(paths, options, runs.unusable, warnings);
  std::erase_if(runs.launches, [&](const Launch& launch) {
    if (!HostsOf(launch).empty()) return false;
    if (launch.incomplete.empty()) {
      throw InputError(Format("{}: it names no host to judge", launch.path));
    }
    runs.unusable.push_back({launch.path, launch.incomplete, /*is_lost=*/true});
    return true;
  });
  UseOneNameForEachHost(listed, runs.launches);
  FindOwners(listed, runs);
  if (runs.launches.empty()) {
    throw InputError(runs.unusable.empty()
                         ? Format("{}: the folder holds no usable result file", paths.front())
                         : Format("there is no usable result. {}: {}", runs.unusable.front().path,
                                  runs.unusable.front().why));
  }
  KeepNewest(runs, warnings);
  return runs;
}

bool IsOneHost(std::string_view name) {
  const auto is_plain = [](char c) { return IsLetterOrDigit(c) || Contains("-_.", {&c, 1}); };
  const std::string text(name);
  // A bare number or range is what the commas leave of "node[1,3-5,7]".
  return std::ranges::all_of(name, is_plain) &&
         name.find_first_not_of("0123456789-") != std::string_view::npos &&
         IsLetterOrDigit(name.front()) && strcasecmp(text.c_str(), "all") != 0 &&
         strcasecmp(text.c_str(), "localhost") != 0;
}

}  // namespace rankbench::compare
