#include "rankbench/tools/compare/commands/check/health.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/common/result/row.h"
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

// By host, a sentence for each setting in which it differs from what more than half of the hosts
// have. A run on several hosts does not say whose settings it records, so only the others count.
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

using Placements = std::vector<const Placement*>;

bool IsBad(const Placement* placement) { return !placement->symptoms.empty(); }

// A fault of the host shows with every partner. One run in ten may miss it, by noise.
bool IsNearlyAll(std::size_t some, std::size_t all) { return 10 * some >= 9 * all; }

std::string InLayout(const PeerGroup& group, const std::string& text) {
  return group.layout.empty() ? text : Format("{}: {}", group.layout, text);
}

class Checker {
 public:
  explicit Checker(FleetHealth& fleet) : fleet_(fleet) {}

  void Check(const std::vector<Launch>& launches) && {
    for (const PeerGroup& group : fleet_.groups) {
      for (const Placement& placement : group.placements) TakeOwnSymptoms(placement);
      BlameCommonHosts(group);
      if (group.uneven.empty()) continue;
      fleet_.notes.push_back(
          InLayout(group, Format("speeds are so uneven that slow hosts could go unnoticed in {}",
                                 Join(group.uneven, ", "))));
    }
    for (const PeerGroup& group : fleet_.groups) WeighUnexplained(group);
    for (const auto& [host, sentences] : FindOddSettings(launches)) {
      for (const std::string& text : sentences) Add(host, {.text = text});
    }
    fleet_.notes.insert(fleet_.notes.end(), remarks_.begin(), remarks_.end());
    ListHosts();
    ListLinks();
    ListReruns();
  }

 private:
  struct Link {
    std::vector<Symptom> reasons;
    std::map<std::string, std::vector<std::string>> layouts_by_brief;
  };

  void Add(const std::string& name, Symptom reason) { hosts_[name].Add(std::move(reason)); }

  // What needs no search for the host at fault: a run on one host, or a finding that names one.
  void TakeOwnSymptoms(const Placement& placement) {
    for (const std::string& host : placement.hosts) hosts_[host].name = host;
    if (placement.hosts.size() == 1) {
      for (const Symptom& symptom : placement.symptoms) Add(placement.hosts[0], symptom);
    }
    for (std::size_t i = 0; i < placement.runs.size(); ++i) {
      const Assessment& assessment = placement.assessments[i];
      const std::string prefix = placement.runs[i]->path + ": ";
      for (const auto& [host, symptom] : assessment.of_hosts) Add(host, symptom);
      for (const std::string& note : assessment.notes) fleet_.notes.push_back(prefix + note);
      for (const std::string& remark : assessment.remarks) remarks_.push_back(prefix + remark);
    }
  }

  bool HasFailedHost(const Placement& placement) const {
    return std::ranges::any_of(placement.hosts, [&](const std::string& host) {
      return hosts_.at(host).health == Health::kFailed;
    });
  }

  // Counts the bad ones among `own`, and gives the middle one as an example.
  static Symptom Summarize(const PeerGroup& group, const std::string& host, Health health,
                           const Placements& own) {
    Placements bad = own;
    std::erase_if(bad, [](const Placement* placement) { return !IsBad(placement); });
    std::ranges::stable_sort(bad, &Symptom::IsWorseThan, [](const Placement* placement) -> auto& {
      return placement->symptoms.front();
    });
    const Placement& typical = *bad[(bad.size() - 1) / 2];
    std::vector<std::string> partners = typical.hosts;
    std::erase(partners, host);
    const std::string_view noun = partners.size() == 1 ? "pair" : "group";
    const std::string text =
        Format("{} with {}: {}",
               own.size() == 1
                   ? Format("its only {} is bad,", noun)
                   : Format("{} of its {} {}s are bad, such as that", bad.size(), own.size(), noun),
               Excerpt(Join(partners, ","), 60), typical.symptoms.front().brief);
    return {health, typical.symptoms.front().speed, InLayout(group, text)};
  }

  // A host fails if nearly all its joint runs do, two of them with partners that do well elsewhere.
  // With one such run, the link could be at fault.
  void BlameCommonHosts(const PeerGroup& group) {
    std::map<std::string, Placements> joint;
    for (const Placement& placement : group.placements) {
      if (placement.hosts.size() == 1) continue;
      for (const std::string& host : placement.hosts) joint[host].push_back(&placement);
    }
    std::set<std::string> always_bad;
    for (const auto& [host, own] : joint) {
      if (IsNearlyAll(std::ranges::count_if(own, IsBad), own.size())) always_bad.insert(host);
    }
    for (const std::string& host : always_bad) {
      std::size_t failed = 0;
      std::size_t with_good_partners = 0;
      for (const Placement* placement : joint[host]) {
        if (!IsBad(placement) || placement->symptoms.front().health != Health::kFailed) continue;
        ++failed;
        const auto suspects = std::ranges::count_if(
            placement->hosts, [&](const std::string& other) { return always_bad.contains(other); });
        with_good_partners += suspects == 1 ? 1 : 0;
      }
      if (with_good_partners >= 2 && IsNearlyAll(failed, joint[host].size())) {
        Add(host, Summarize(group, host, Health::kFailed, joint[host]));
      }
    }
  }

  // A run with a failed host says nothing against its partners. Of the other runs, a good one
  // vouches for its hosts, and a bad one is put down to the link.
  void WeighUnexplained(const PeerGroup& group) {
    std::map<std::string, Placements> joint;
    for (const Placement& placement : group.placements) {
      if (placement.judged && !IsBad(&placement)) {
        vouched_for_.insert(placement.hosts.begin(), placement.hosts.end());
      }
      if (placement.hosts.size() == 1 || HasFailedHost(placement)) continue;
      for (const std::string& host : placement.hosts) joint[host].push_back(&placement);
      if (!IsBad(&placement)) continue;
      Symptom reason = placement.symptoms.front();
      reason.text = InLayout(group, reason.text);
      Link& link = links_[placement.hosts];
      link.layouts_by_brief[reason.brief].push_back(group.layout);
      link.reasons.push_back(std::move(reason));
    }
    for (const auto& [host, own] : joint) {
      if (2 * std::ranges::count_if(own, IsBad) <= std::ssize(own)) continue;
      Add(host, Summarize(group, host, Health::kSuspect, own));
    }
  }

  void ListHosts() {
    for (auto& [name, host] : hosts_) {
      host.Conclude(vouched_for_.contains(name));
      fleet_.hosts.push_back(host);
    }
    std::ranges::stable_sort(fleet_.hosts, &HostHealth::IsWorseThan);
  }

  // Those that are bad in the most layouts come first.
  void ListLinks() {
    for (auto& [hosts, link] : links_) {
      std::ranges::stable_sort(link.reasons, &Symptom::IsWorseThan);
      std::vector<std::string> briefs;
      briefs.reserve(link.layouts_by_brief.size());
      for (const auto& [brief, layouts] : link.layouts_by_brief) {
        briefs.push_back(Format("{} ({})", brief, Join(layouts, ", ")));
      }
      fleet_.links.push_back({hosts, std::move(link.reasons), Join(briefs, "; ")});
    }
    std::ranges::stable_sort(fleet_.links, [](const BadLink& a, const BadLink& b) {
      return a.reasons.size() != b.reasons.size() ? a.reasons.size() > b.reasons.size()
                                                  : a.reasons[0].IsWorseThan(b.reasons[0]);
    });
  }

  // Running a bad pair again tells whether its link is at fault. If one of its hosts has no good
  // run at all, that host needs healthy partners instead.
  void ListReruns() {
    std::size_t next_partner = 0;
    const std::vector<std::string> healthy = fleet_.HostsThatAre(Health::kHealthy);
    std::set<std::string> partnered;
    for (const BadLink& link : fleet_.links) {
      bool needs_partner = false;
      for (const std::string& host : link.hosts) {
        if (link.hosts.size() > 2 || vouched_for_.contains(host) || healthy.empty()) continue;
        needs_partner = true;
        if (!partnered.insert(host).second) continue;
        // Two partners, since one bad pair does not tell the host from the link.
        std::set<std::string> partners;
        for (std::size_t i = 0; i < healthy.size() && partners.size() < 2; ++i) {
          const std::string& partner = healthy[next_partner++ % healthy.size()];
          if (std::ranges::count(link.hosts, partner) == 0) partners.insert(partner);
        }
        for (const std::string& partner : partners) fleet_.reruns.push_back({host, partner});
      }
      if (!needs_partner) fleet_.reruns.push_back(link.hosts);
    }
  }

  FleetHealth& fleet_;
  std::map<std::string, HostHealth, decltype(&NaturalLess)> hosts_{&NaturalLess};
  std::set<std::string> vouched_for_;
  std::vector<std::string> remarks_;  // They follow the other notes.
  std::map<std::vector<std::string>, Link> links_;
};

}  // namespace

std::vector<std::string> FleetHealth::HostsThatAre(Health health) const {
  std::vector<std::string> names;
  for (const HostHealth& host : hosts) {
    if (host.health == health) names.push_back(host.name);
  }
  return names;
}

FleetHealth CheckFleet(const std::vector<Launch>& launches, GateOptions& options,
                       Warnings& warnings) {
  FleetHealth fleet{.groups = ExaminePlacements(launches, options, warnings),
                    .strict = options.strict};
  Checker(fleet).Check(launches);
  return fleet;
}

}  // namespace rankbench::compare
