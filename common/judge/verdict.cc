#include "rankbench/common/judge/verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <set>

#include "rankbench/common/base/text.h"
#include "rankbench/common/judge/evidence.h"
#include "rankbench/common/result/inventory.h"
#include "rankbench/common/result/known_families.h"

namespace rankbench {
namespace {

// What a kind of finding makes of a host, or of a run that has no host to blame. All other kinds
// make it suspect.
constexpr auto kFailingKinds = std::to_array<std::string_view>(
    {kVeryLowShare, "slow_rank", "slow_link", "slow_link_in_host", "slow_group", "stall",
     "collapse", "throttled", "memory_fault", "nvlinks_down", "fabric_fault", "needs_recovery",
     "xid", "lost_gpu", "narrow_link", "fewer_than_peers", "adapter_down"});
constexpr auto kRemarkKinds = std::to_array<std::string_view>(
    {kModestShare, "dip", "adapter_unused", "slow_slot", "half_width"});

// On the host backend, any other job on the CPUs can cause these.
constexpr auto kKindsOfBusyCpus =
    std::to_array<std::string_view>({"slow_rank", "slow_group", "stall", "collapse"});

// Releases 0.1.0 and 0.2.0 tell these apart from lesser findings only by their words.
constexpr auto kFailingWords =
    std::to_array<std::string_view>({"its GPU was throttled", "needs a reset to remap"});

bool IsAmong(const Finding& finding, std::span<const std::string_view> kinds) {
  return std::ranges::count(kinds, finding.kind) > 0;
}

Health HealthAfter(const Finding& finding, const Context& context) {
  if (IsRemark(finding) || finding.kind == kLeftOut) return Health::kHealthy;
  if (ValueOf(context, "backend") == "host" && IsAmong(finding, kKindsOfBusyCpus)) {
    return Health::kSuspect;
  }
  // Release 0.2.0 reported these two also where they are by design.
  if (finding.kind == "inactive_nvlinks") {
    return Contains(ValueOf(context, kNvSwitchKey), "true") ? Health::kFailed : Health::kHealthy;
  }
  if (finding.kind == "no_gpudirect" && !context.contains(kAdapterNearGpuKey)) {
    return Health::kHealthy;
  }
  const auto says = [&](std::string_view words) { return Contains(finding.text, words); };
  const bool fails = IsAmong(finding, kFailingKinds) || std::ranges::any_of(kFailingWords, says);
  return fails ? Health::kFailed : Health::kSuspect;
}

bool IsAboutShare(const Finding& finding) {
  return finding.kind == kModestShare || finding.kind == kLowShare || finding.kind == kVeryLowShare;
}

// Shares are judged anew, so that a file of release 0.1.0 has them and a row that the user left out
// does not count. But only the launch itself knew which rank ran on which of several hosts.
std::vector<Shortfall> WithShares(Shares shares, std::span<const Finding> findings, bool alone) {
  const bool as_recorded = !alone && std::ranges::any_of(findings, IsAboutShare);
  std::erase_if(shares.shortfalls,
                [&](const Shortfall& own) { return as_recorded && IsAboutShare(own.finding); });
  for (const Finding& finding : findings) {
    if (finding.kind == kWrongLimit) continue;
    if (as_recorded || !IsAboutShare(finding)) shares.shortfalls.push_back({finding, 1});
  }
  return std::move(shares.shortfalls);
}

// A GPU that another process makes slow is of no use to a job, whatever its hardware could do.
Symptom SymptomOf(const Shortfall& shortfall, std::span<const Finding> findings,
                  const Context& context) {
  const Finding& finding = shortfall.finding;
  Symptom symptom{HealthAfter(finding, context), shortfall.of_healthy, finding.text, finding.kind};
  std::ranges::replace(symptom.brief, '_', ' ');
  if (IsAboutShare(finding)) symptom.brief = "far below the hardware's limit";
  if (symptom.health == Health::kHealthy) return symptom;

  if (finding.rank && !finding.kind.starts_with("slow_link") && finding.kind != "lost_gpu") {
    const std::string gpu = NameGpu(context, *finding.rank);
    if (!gpu.empty()) symptom.text = fmt::format("{}, {}", gpu, symptom.text);
  }
  const auto explains = [&](const Finding& other) {
    return other.kind == kOtherProcess && (finding.host.empty() || other.host == finding.host) &&
           (!finding.rank || other.rank == finding.rank);
  };
  const bool is_about_speed = IsAboutShare(finding) || IsAmong(finding, kKindsOfBusyCpus);
  if (is_about_speed && std::ranges::any_of(findings, explains)) {
    symptom.text += kOtherProcessClause;
    if (finding.kind == kLowShare && !finding.host.empty()) symptom.health = Health::kFailed;
  }
  return symptom;
}

// A family with a healthy share tests a part of the hardware, for which the others cannot vouch.
// Returns a row of such a family, if all its rows were skipped.
const Row* FindUntested(const LaunchView& launch) {
  std::set<std::string> tested = launch.measured_later;
  for (const Row* row : launch.rows) {
    if (row->status != Status::kSkipped) tested.insert(row->name.family());
  }
  const auto untested = std::ranges::find_if(launch.rows, [&](const Row* row) {
    return !tested.contains(row->name.family()) &&
           HasHealthyShare(InfoOf(row->name.family(), launch.families));
  });
  return untested == launch.rows.end() ? nullptr : *untested;
}

}  // namespace

void HostHealth::Add(Symptom reason) {
  if (std::ranges::count(reasons, reason.text, &Symptom::text) > 0) return;
  health = std::min(health, reason.health);
  reasons.push_back(std::move(reason));
}

void HostHealth::Conclude(bool judged) {
  std::ranges::stable_sort(reasons, &Symptom::IsWorseThan);
  if (!reasons.empty()) return;
  if (judged) {
    health = Health::kHealthy;
  } else {
    reasons.push_back({.health = Health::kUnknown,
                       .text = "no good run of it could be held against a line rate, other hosts "
                               "or a limit of --rules"});
  }
}

bool HostHealth::IsWorseThan(const HostHealth& other) const {
  if (reasons.empty() || other.reasons.empty()) return health < other.health;
  return reasons.front().IsWorseThan(other.reasons.front());
}

bool IsRemark(const Finding& finding) { return IsAmong(finding, kRemarkKinds); }

Symptom SymptomOfFailure(const Row& failed) {
  return {Health::kFailed, 0, failed.name.text() + " failed: " + failed.note,
          failed.name.family() + " failed"};
}

Assessment Assess(const LaunchView& launch, std::span<const Finding> findings,
                  std::span<const std::string> hosts) {
  const bool alone = hosts.size() == 1;
  Shares shares =
      JudgeShares(launch, [&](std::optional<int> /*rank*/) { return alone ? hosts[0] : ""; });
  Assessment assessment{shares.judged, !alone && shares.network_is_open};
  std::vector<Shortfall> all = WithShares(std::move(shares), findings, alone);
  std::ranges::move(FindUnsteadiness(launch), std::back_inserter(all));
  for (const Shortfall& shortfall : all) {
    const Finding& finding = shortfall.finding;
    Symptom symptom = SymptomOf(shortfall, findings, launch.context);
    // A slow link between hosts is filed under one of its two ends.
    const bool has_host =
        finding.kind != "slow_link" && std::ranges::count(hosts, finding.host) > 0;
    if (symptom.health == Health::kHealthy) {
      assessment.remarks.push_back(finding.text);
    } else if (alone || has_host) {
      assessment.of_hosts.emplace_back(alone ? hosts[0] : finding.host, std::move(symptom));
    } else {
      assessment.of_launch.push_back(std::move(symptom));
    }
  }
  if (const Row* skipped = FindUntested(launch)) {
    const std::string text =
        fmt::format("every row of {} was skipped, such as {}: {}", skipped->name.family(),
                    skipped->name.text(), skipped->note);
    for (const std::string& host : hosts) {
      assessment.of_hosts.emplace_back(host, Symptom{Health::kUnknown, 1, text, "not tested"});
    }
  }
  return assessment;
}

RunHealth JudgeRun(const Launch& file, std::span<const std::string> hosts) {
  const LaunchView view{PointersToRows(file.rows), file.families, file.context, &file.timeline};
  Assessment assessment = Assess(view, file.findings, hosts);
  for (const Row& row : file.rows) {
    if (row.status == Status::kFailed) assessment.of_launch.push_back(SymptomOfFailure(row));
  }
  if (assessment.network_is_open) {
    constexpr const char* kText =
        "the network's speed was not held against any limit. Without active RDMA ports, give its "
        "rate as --benchmark_context=line_rate.network_GBps=RATE";
    assessment.of_launch.push_back({.health = Health::kUnknown, .text = kText});
  }
  // Any host may be the cause of these, and the worst one says enough about each.
  const auto worst = std::ranges::min_element(assessment.of_launch, &Symptom::IsWorseThan);
  const bool has_fault = worst != assessment.of_launch.end();
  std::map<std::string, HostHealth> by_name;
  for (const auto& [host, symptom] : assessment.of_hosts) by_name[host].Add(symptom);

  RunHealth run{.health = has_fault ? worst->health : Health::kHealthy};
  for (const std::string& name : hosts) {
    HostHealth& host = run.hosts.emplace_back(std::move(by_name[name]));
    host.name = name;
    if (has_fault) {
      Symptom symptom = *worst;
      if (hosts.size() > 1) symptom.health = std::max(symptom.health, Health::kSuspect);
      host.Add(std::move(symptom));
    }
    host.Conclude(assessment.judged);
    run.health = std::min(run.health, host.health);
  }
  std::ranges::stable_sort(run.hosts, &HostHealth::IsWorseThan);
  return run;
}

std::string CountVerdicts(std::span<const HostHealth> hosts) {
  std::string text =
      "of " + std::to_string(hosts.size()) + (hosts.size() == 1 ? " host" : " hosts");
  for (std::size_t health = 0; health < kHealthNames.size(); ++health) {
    const auto count = std::ranges::count(hosts, static_cast<Health>(health), &HostHealth::health);
    if (count > 0) text.append(", " + std::to_string(count) + ' ').append(kHealthNames[health]);
  }
  return text;
}

}  // namespace rankbench
