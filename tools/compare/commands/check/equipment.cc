#include "rankbench/tools/compare/commands/check/equipment.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>

#include "rankbench/common/base/error.h"
#include "rankbench/common/base/text.h"
#include "rankbench/common/result/inventory.h"
#include "rankbench/tools/compare/commands/check/runs.h"
#include "rankbench/tools/compare/gate/context.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

using Reasons = std::vector<std::pair<std::string, Symptom>>;

struct Machine {
  std::string name;
  std::string kind;  // Its GPU and CPU.
  Context context;
};
using Machines = std::vector<const Machine*>;

bool HasNoGpu(const Context& context) { return ValueOf(context, "backend") == "host"; }

// A run on several hosts does not say whose settings it records, so only the others count. Of
// those the newest has the say. Logs of nccl-tests record less, so they come last, and they are
// often for 1, 4 and 8 GPUs, so the most ranks count.
std::vector<Machine> MachinesOf(const std::vector<Launch>& launches) {
  Launches ordered = PointersTo(launches);
  std::ranges::stable_partition(ordered, [](const Launch* run) { return !IsFromNcclTests(*run); });
  std::vector<Machine> machines;
  std::map<std::string, std::size_t> places;
  for (const Launch* run : ordered) {
    const Launch& launch = *run;
    const std::vector<std::string> hosts = HostsOf(launch);
    if (hosts.size() != 1 || !launch.incomplete.empty()) continue;
    const auto [place, is_new] = places.try_emplace(hosts[0], machines.size());
    if (is_new) machines.push_back({hosts[0], KindOf(launch, {}, "layout"), launch.context});
    Context& context = machines[place->second].context;
    if (context.contains(std::string(kSourceKey)) &&
        LeastCount(launch.context, "ranks") > LeastCount(context, "ranks")) {
      context["ranks"] = ValueOf(launch.context, "ranks");
    }
  }
  return machines;
}

// A host has too few of something if a quarter of its peers, and at least two, have more. It fails
// if half of them do, or if it has none; otherwise the others may just be built better. Of two
// hosts, the one with fewer is suspect. Returns whether any host has too few.
bool FindFewer(const Machines& peers, std::string_view key, Reasons& reasons) {
  std::vector<int> counts;
  for (const Machine* machine : peers) {
    if (const auto count = LeastCount(machine->context, key)) counts.push_back(*count);
  }
  std::ranges::sort(counts, std::greater());
  const std::size_t before = reasons.size();
  for (const Machine* machine : peers) {
    const std::optional<int> own = LeastCount(machine->context, key);
    if (!own) continue;
    const auto more = std::ranges::lower_bound(counts, *own, std::greater()) - counts.begin();
    const bool is_many = more >= 2 && 4 * more >= std::ssize(counts);
    if (!is_many && 2 * more < std::ssize(counts)) continue;
    const bool fails = is_many && (2 * more >= std::ssize(counts) || *own == 0);
    reasons.emplace_back(
        machine->name,
        Symptom{.health = fails ? Health::kFailed : Health::kSuspect,
                .text = Format("{} is {}, where {} of {} hosts have {}{}", key,
                               Excerpt(ValueOf(machine->context, key), 60), more, counts.size(),
                               counts[more - 1], counts[more - 1] < counts[0] ? " or more" : "")});
  }
  return reasons.size() > before;
}

// The hosts that differ in a setting from what more than half of them have. An unset variable is a
// setting too. Any other key that is absent is only unknown.
void FindOdd(const Machines& peers, const std::string& key,
             const std::function<bool(const std::string&)>& is_judged, Reasons& reasons) {
  std::map<std::string, std::vector<std::string>> hosts_by_value;
  std::size_t known = 0;
  for (const Machine* machine : peers) {
    const bool has_it = machine->context.contains(key);
    if (!has_it && !key.starts_with("env.")) continue;
    hosts_by_value[has_it ? ValueOf(machine->context, key) : "(unset)"].push_back(machine->name);
    ++known;
  }
  const auto usual = std::ranges::find_if(
      hosts_by_value, [&](const auto& entry) { return 2 * entry.second.size() > known; });
  if (usual == hosts_by_value.end()) return;
  for (const auto& [value, hosts] : hosts_by_value) {
    for (const std::string& host : hosts) {
      if (value == usual->first || !is_judged(host)) continue;
      reasons.emplace_back(
          host,
          Symptom{.text = Format("{} is {}, where {} of {} hosts have {}", key, Excerpt(value, 60),
                                 usual->second.size(), known, Excerpt(usual->first, 60))});
    }
  }
}

std::set<std::string> SettingsOf(const Machines& peers) {
  std::set<std::string> keys;
  for (const Machine* machine : peers) {
    for (const auto& [key, value] : machine->context) keys.insert(key);
  }
  std::erase_if(keys, [](const std::string& key) {
    return !IsSetting(key) && key != kFirmwareKey && std::ranges::count(kLineRateKeys, key) == 0;
  });
  return keys;
}

void ComparePeers(const Machines& peers, Reasons& reasons) {
  std::set<std::string> keys = SettingsOf(peers);
  std::set<std::string, std::less<>> counted(kCountKeys.begin(), kCountKeys.end());
  // Files that have no count of GPUs show a lost one by their ranks.
  if (!keys.contains(kGpuCountKey)) counted.emplace("ranks");
  keys.insert("ranks");
  keys.insert(counted.begin(), counted.end());
  for (const std::string& key : keys) {
    // Beside hosts that have lost something, those that have not are not odd, however few.
    if (counted.contains(key) && FindFewer(peers, key, reasons)) continue;
    FindOdd(peers, key, [](const std::string& /*host*/) { return true; }, reasons);
  }
}

// Each kind of machine has settings of its own. One that is alone of its kind is held against all.
void CompareKinds(const std::vector<Machine>& machines, Reasons& reasons) {
  Machines all;
  all.reserve(machines.size());
  std::map<std::string, Machines> kinds;
  for (const Machine& machine : machines) kinds[machine.kind].push_back(all.emplace_back(&machine));
  std::set<std::string> lone;
  for (const auto& [kind, peers] : kinds) {
    if (peers.size() == 1) lone.insert(peers[0]->name);
    ComparePeers(peers, reasons);
  }
  if (lone.empty()) return;
  for (const std::string& key : SettingsOf(all)) {
    FindOdd(all, key, [&](const std::string& host) { return lone.contains(host); }, reasons);
  }
}

// A launch that finds no GPU runs on the host backend, and such hosts would be each other's peers.
// The bounds are those of FindFewer for a host that has none.
void FindHostsWithoutGpus(const std::vector<Machine>& machines, const std::vector<Launch>& launches,
                          Reasons& reasons) {
  std::set<std::string> had_gpus;
  for (const Launch& launch : launches) {
    if (ValueOf(launch.context, "backend") != "cuda" || launch.rows.empty()) continue;
    for (const std::string& host : HostsOf(launch)) had_gpus.insert(host);
  }
  std::map<std::string, Machines> by_cpu;
  for (const Machine& machine : machines) {
    by_cpu[ValueOf(machine.context, "cpu_model")].push_back(&machine);
    if (ValueOf(machine.context, kBackendReasonKey) != kNoGpuFound) continue;
    reasons.emplace_back(
        machine.name,
        had_gpus.contains(machine.name)
            ? Symptom{Health::kFailed, 0, "it found no GPU, although another of its runs had one"}
            : Symptom{Health::kUnknown, 1,
                      "it found no GPU. If it has none, run with --backend=host"});
  }
  for (const auto& [cpu, peers] : by_cpu) {
    const auto with_gpus = std::ranges::count_if(
        peers, [](const Machine* peer) { return ValueOf(peer->context, "backend") == "cuda"; });
    const bool is_many = with_gpus >= 2 && 4 * with_gpus >= std::ssize(peers);
    for (const Machine* machine : peers) {
      if (with_gpus == 0 || !HasNoGpu(machine->context)) continue;
      reasons.emplace_back(
          machine->name,
          Symptom{is_many ? Health::kFailed : Health::kSuspect, 0,
                  Format("it ran without a GPU, unlike {} of the {} hosts with its CPU", with_gpus,
                         peers.size())});
    }
  }
}

// A host that is down leaves no new file, and its old one would pass for it. Its run is stale if
// three in four of the hosts have run half a day later. Where they take turns over a longer time,
// the bound is the time in which the middle half of them ran.
void FindStale(const std::map<std::string, double>& newest, Reasons& reasons) {
  constexpr double kHour = 3600;
  std::vector<double> dates;
  dates.reserve(newest.size());
  for (const auto& [host, date] : newest) dates.push_back(date);
  std::ranges::sort(dates);
  const double usual = dates[dates.size() / 4];
  const double most = std::max(12 * kHour, dates[dates.size() * 3 / 4] - usual);
  for (const auto& [host, date] : newest) {
    if (usual - date <= most) continue;
    reasons.emplace_back(
        host, Symptom{Health::kUnknown, 1,
                      Format("its newest run is {:.0f} hours older than those of most other hosts",
                             (usual - date) / kHour)});
  }
}

// nccl-tests and older releases record less, which says nothing against a host.
Health WhenUnexpected(const Context& context, const std::string& key) {
  const bool is_known = context.contains(key) || key.starts_with("env.") || HasNoGpu(context);
  return is_known ? Health::kFailed : Health::kUnknown;
}

// A host's own newest run says what it has. A run with others says so only where they all agree.
void CheckContext(const std::vector<Machine>& machines, const std::vector<Launch>& launches,
                  const std::string& key, const std::string& value, Reasons& reasons) {
  const auto has_key = [&](const Launch& launch) { return launch.context.contains(key); };
  if (std::ranges::none_of(launches, has_key)) {
    throw InputError(Format("--expect: no result has the key '{}' in its context", key));
  }
  const auto describe = [&](const Context& context) {
    return Format("{} is {}, where {} is expected", key,
                  context.contains(key) ? Excerpt(ValueOf(context, key)) : "not recorded", value);
  };
  const auto is_right = [&](const Context& context) {
    return context.contains(key) && ValueOf(context, key) == value;
  };
  std::set<std::string> settled;
  for (const Machine& machine : machines) {
    settled.insert(machine.name);
    if (is_right(machine.context)) continue;
    reasons.emplace_back(
        machine.name, Symptom{WhenUnexpected(machine.context, key), 1, describe(machine.context)});
  }
  for (const Launch& launch : launches) {
    if (!is_right(launch.context)) continue;
    for (const std::string& host : HostsOf(launch)) settled.insert(host);
  }
  for (const Launch& launch : launches) {
    if (!launch.incomplete.empty()) continue;
    const bool ranks_differ = Contains(ValueOf(launch.context, key), " (rank");
    for (const std::string& host : HostsOf(launch)) {
      if (!settled.insert(host).second) continue;
      reasons.emplace_back(
          host, Symptom{ranks_differ ? Health::kSuspect : WhenUnexpected(launch.context, key), 1,
                        Format("{}: {}", launch.path, describe(launch.context))});
    }
  }
}

}  // namespace

Expectations Expectations::Parse(const std::vector<std::string>& host_lists,
                                 const std::vector<std::string>& assignments) {
  Expectations expected;
  for (std::string list : host_lists) {
    std::ranges::replace_if(list, [](char c) { return Contains(",\r\n\t", {&c, 1}); }, ' ');
    const std::vector<std::string_view> names = Words(list);
    if (names.empty()) throw InputError("--hosts names no host");
    for (const std::string_view name : names) {
      if (!IsOneHost(name)) {
        throw InputError(
            Format("--hosts: '{}' is not the name of one host. Name each, as "
                   "`scontrol show hostnames` does",
                   Excerpt(name)));
      }
      expected.hosts.emplace_back(name);
    }
  }
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == assignment.size()) {
      throw InputError(Format("--expect takes KEY=VALUE, such as {}=8, not '{}'", kGpuCountKey,
                              Excerpt(assignment)));
    }
    auto& [key, value] =
        expected.context.emplace_back(assignment.substr(0, equals), assignment.substr(equals + 1));
    if (std::ranges::count(kCountKeys, key) == 0) continue;
    const std::optional<int> count = ParseNumber<int>(value);
    if (!count || *count < 0) {
      throw InputError(Format("--expect: {} is a count, not '{}'", key, Excerpt(value)));
    }
    value = std::to_string(*count);
  }
  return expected;
}

Reasons ExamineEquipment(const std::vector<Launch>& launches, const Expectations& expected) {
  Reasons reasons;
  std::map<std::string, double> newest;
  std::set<std::string> ran_alone;
  for (const Launch& launch : launches) {
    const std::vector<std::string> hosts = HostsOf(launch);
    if (hosts.size() == 1) ran_alone.insert(hosts[0]);
    for (const std::string& host : hosts) {
      newest[host] = std::max(newest[host], launch.date.value_or(0));
    }
  }
  FindStale(newest, reasons);
  for (const auto& [host, date] : newest) {
    if (2 * ran_alone.size() <= newest.size() || ran_alone.contains(host)) continue;
    reasons.emplace_back(
        host, Symptom{Health::kUnknown, 1, "unlike most hosts, it has no run of its own"});
  }
  for (const std::string& host : expected.hosts) {
    if (newest.contains(host)) continue;
    reasons.emplace_back(host,
                         Symptom{Health::kFailed, 0, "--hosts names it, and it left no result"});
  }

  std::vector<Machine> machines = MachinesOf(launches);
  FindHostsWithoutGpus(machines, launches, reasons);
  for (const auto& [key, value] : expected.context) {
    CheckContext(machines, launches, key, value, reasons);
  }
  // What is as expected is right, whatever the others have.
  for (Machine& machine : machines) {
    for (const auto& [key, value] : expected.context) machine.context.erase(key);
  }
  CompareKinds(machines, reasons);
  return reasons;
}

}  // namespace rankbench::compare
