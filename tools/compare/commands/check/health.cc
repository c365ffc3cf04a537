#include "rankbench/tools/compare/commands/check/health.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <utility>

#include "rankbench/common/base/text.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

using Placements = std::vector<const Placement*>;

bool IsBad(const Placement* placement) { return !placement->symptoms.empty(); }

bool HasFailed(const Placement* placement) {
  return IsBad(placement) && placement->symptoms.front().health == Health::kFailed;
}

// A fault of the host shows with every partner. One run in ten may miss it, by noise.
bool IsNearlyAll(std::size_t some, std::size_t all) { return 10 * some >= 9 * all; }

std::string InLayout(const PeerGroup& group, const std::string& text) {
  return group.layout.empty() ? text : Format("{}: {}", group.layout, text);
}

class Checker {
 public:
  explicit Checker(FleetHealth& fleet) : fleet_(fleet) {}

  void Check(const std::vector<std::pair<std::string, Symptom>>& of_equipment) && {
    for (const PeerGroup& group : fleet_.groups) {
      for (const Placement& placement : group.placements) TakeOwnSymptoms(placement);
    }
    for (const auto& [host, symptom] : of_equipment) Add(host, symptom);
    for (const PeerGroup& group : fleet_.groups) {
      BlameCommonHosts(group);
      if (group.uneven.empty()) continue;
      fleet_.notes.push_back(
          InLayout(group, Format("speeds are so uneven that slow hosts could go unnoticed in {}",
                                 Join(group.uneven, ", "))));
    }
    for (const PeerGroup& group : fleet_.groups) WeighUnexplained(group);
    fleet_.notes.insert(fleet_.notes.end(), remarks_.begin(), remarks_.end());
    ListHosts();
    ListLinks();
    ListReruns();
  }

 private:
  struct Link {
    std::vector<Symptom> reasons;
    std::map<std::string, std::vector<std::string>> layouts_by_brief;
    bool has_failed_row = false;
  };

  void Add(const std::string& name, Symptom reason) { hosts_[name].Add(std::move(reason)); }

  // What needs no search for the host at fault: a run on one host, or a finding that names one.
  void TakeOwnSymptoms(const Placement& placement) {
    for (const std::string& host : placement.hosts) hosts_.try_emplace(host);
    if (placement.hosts.size() == 1) {
      for (const Symptom& symptom : placement.symptoms) Add(placement.hosts[0], symptom);
    } else if ((!placement.judged || placement.network_is_open) && !IsBad(&placement)) {
      fleet_.doubts.push_back(
          Format("{}: there is nothing to hold the speed of their links against, such as a limit "
                 "of --rules",
                 Excerpt(Join(placement.hosts, ","))));
    }
    for (std::size_t i = 0; i < placement.runs.size(); ++i) {
      const Assessment& assessment = placement.assessments[i];
      const std::string prefix = placement.runs[i]->path + ": ";
      for (auto [host, symptom] : assessment.of_hosts) {
        if (i > 0) symptom.text = prefix + symptom.text;  // It is not in the newest file.
        Add(host, std::move(symptom));
      }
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

  // A host fails if nearly all its joint runs do, two of them with partners that do better
  // elsewhere. With one such run, the link could be at fault.
  void BlameCommonHosts(const PeerGroup& group) {
    std::map<std::string, Placements> joint;
    for (const Placement& placement : group.placements) {
      if (placement.hosts.size() == 1) continue;
      for (const std::string& host : placement.hosts) joint[host].push_back(&placement);
    }
    std::set<std::string> always_bad;
    for (const auto& [host, own] : joint) {
      if (IsNearlyAll(std::ranges::count_if(own, HasFailed), own.size())) always_bad.insert(host);
    }
    for (const std::string& host : always_bad) {
      std::size_t with_good_partners = 0;
      for (const Placement* placement : joint[host]) {
        if (!HasFailed(placement)) continue;
        const auto suspects = std::ranges::count_if(
            placement->hosts, [&](const std::string& other) { return always_bad.contains(other); });
        with_good_partners += suspects == 1 ? 1 : 0;
      }
      if (with_good_partners >= 2) {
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
        if (placement.hosts.size() > 1) {
          good_with_others_.insert(placement.hosts.begin(), placement.hosts.end());
        }
      }
      if (placement.hosts.size() == 1 || HasFailedHost(placement)) continue;
      for (const std::string& host : placement.hosts) joint[host].push_back(&placement);
      if (!IsBad(&placement)) continue;
      Symptom reason = placement.symptoms.front();
      reason.text = InLayout(group, reason.text);
      Link& link = links_[placement.hosts];
      link.layouts_by_brief[reason.brief].push_back(group.layout);
      link.has_failed_row |= placement.has_failed_row;
      link.reasons.push_back(std::move(reason));
    }
    for (const auto& [host, own] : joint) {
      if (2 * std::ranges::count_if(own, IsBad) <= std::ssize(own)) continue;
      Add(host, Summarize(group, host, Health::kSuspect, own));
    }
  }

  void ListHosts() {
    for (auto& [name, host] : hosts_) {
      host.name = name;
      host.Conclude(vouched_for_.contains(name));
      fleet_.hosts.push_back(host);
    }
    std::ranges::stable_sort(fleet_.hosts, &HostHealth::IsWorseThan);
  }

  // The failed ones come first, and of those the ones that are bad in the most layouts.
  void ListLinks() {
    for (auto& [hosts, link] : links_) {
      std::ranges::stable_sort(link.reasons, &Symptom::IsWorseThan);
      std::vector<std::string> briefs;
      briefs.reserve(link.layouts_by_brief.size());
      for (const auto& [brief, layouts] : link.layouts_by_brief) {
        briefs.push_back(Format("{} ({})", brief, Join(layouts, ", ")));
      }
      fleet_.links.push_back(
          {hosts, std::move(link.reasons), Join(briefs, "; "), link.has_failed_row});
    }
    std::ranges::stable_sort(fleet_.links, [](const BadLink& a, const BadLink& b) {
      if (a.health() != b.health()) return a.health() < b.health();
      return a.reasons.size() != b.reasons.size() ? a.reasons.size() > b.reasons.size()
                                                  : a.reasons[0].IsWorseThan(b.reasons[0]);
    });
  }

  // Running a bad pair again tells whether its link is at fault. If one of its hosts has no good
  // run with any other, that host needs healthy partners instead. Wrong data is not asked for
  // again, since a lucky run would then count in its place.
  void ListReruns() {
    std::size_t next_partner = 0;
    const std::vector<std::string> healthy = fleet_.HostsThatAre(Health::kHealthy);
    std::set<std::string> partnered;
    for (const BadLink& link : fleet_.links) {
      bool needs_partner = false;
      for (const std::string& host : link.hosts) {
        if (link.hosts.size() > 2 || good_with_others_.contains(host) || healthy.empty()) continue;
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
      if (!needs_partner && !link.has_failed_row) fleet_.reruns.push_back(link.hosts);
    }
  }

  FleetHealth& fleet_;
  std::map<std::string, HostHealth, decltype(&NaturalLess)> hosts_{&NaturalLess};
  std::set<std::string> vouched_for_;
  std::set<std::string> good_with_others_;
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

Decision FleetHealth::Decide() const {
  Health worst = hosts.front().health;
  if (!links.empty()) worst = std::min(worst, links.front().health());
  if (!doubts.empty()) worst = std::min(worst, Health::kUnknown);
  if (Fails(worst) || !unusable_files.empty()) return Decision::kFail;
  return worst == Health::kHealthy ? Decision::kPass : Decision::kUndecided;
}

FleetHealth CheckFleet(const FleetRuns& runs, const Expectations& expected, GateOptions& options,
                       Warnings& warnings) {
  FleetHealth fleet{.groups = ExaminePlacements(runs.launches, options, warnings),
                    .notes = runs.notes,
                    .unusable_files = runs.unusable,
                    .strict = options.strict};
  Checker(fleet).Check(ExamineEquipment(runs.launches, expected));
  return fleet;
}

}  // namespace rankbench::compare
