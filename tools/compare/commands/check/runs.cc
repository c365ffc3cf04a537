#include "rankbench/tools/compare/commands/check/runs.h"

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <iterator>
#include <map>
#include <set>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/commands/check/newest.h"
#include "rankbench/tools/compare/gate/context.h"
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
