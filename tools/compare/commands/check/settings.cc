#include "rankbench/tools/compare/commands/check/settings.h"

#include <algorithm>
#include <cstddef>
#include <set>

#include "rankbench/common/result/row.h"
#include "rankbench/tools/compare/commands/history/notices.h"
#include "rankbench/tools/compare/gate/context.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// An unset variable is a setting too. Any other key that is absent is only unknown.
std::map<std::string, std::vector<std::string>> HostsByValue(
    const std::map<std::string, Context>& contexts, const std::string& key) {
  std::map<std::string, std::vector<std::string>> hosts;
  for (const auto& [host, context] : contexts) {
    if (context.contains(key)) {
      hosts[ValueOf(context, key)].push_back(host);
    } else if (key.starts_with("env.")) {
      hosts["(unset)"].push_back(host);
    }
  }
  return hosts;
}

}  // namespace

std::map<std::string, std::vector<std::string>> FindOddSettings(
    const std::vector<Launch>& launches) {
  std::map<std::string, Launches> runs;
  for (const Launch& launch : launches) {
    if (const auto hosts = HostsOf(launch); hosts.size() == 1) runs[hosts[0]].push_back(&launch);
  }
  std::map<std::string, Context> contexts;
  std::set<std::string> keys = {"layout"};  // It shows a host that has lost a GPU.
  for (const auto& [host, own] : runs) {
    for (const auto& [key, value] : contexts[host] = MergeContexts(own)) {
      if (IsSetting(key) || std::ranges::count(kLineRateKeys, key) > 0) keys.insert(key);
    }
  }
  std::map<std::string, std::vector<std::string>> odd;
  for (const std::string& key : keys) {
    const auto hosts_by_value = HostsByValue(contexts, key);
    std::size_t known = 0;
    for (const auto& [value, hosts] : hosts_by_value) known += hosts.size();
    const auto usual = std::ranges::find_if(
        hosts_by_value, [&](const auto& entry) { return 2 * entry.second.size() > known; });
    if (usual == hosts_by_value.end()) continue;
    for (const auto& [value, hosts] : hosts_by_value) {
      if (value == usual->first) continue;
      for (const std::string& host : hosts) {
        odd[host].push_back(Format("{} is {}, where {} of {} hosts have {}", key,
                                   Excerpt(value, 60), usual->second.size(), known,
                                   Excerpt(usual->first, 60)));
      }
    }
  }
  return odd;
}

}  // namespace rankbench::compare
