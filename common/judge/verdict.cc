#include "rankbench/common/judge/verdict.h"

#include <algorithm>
#include <map>

#include "rankbench/common/result/row.h"

namespace rankbench {
namespace {

// What a kind of finding makes of a host. All other kinds make it suspect.
constexpr auto kHealthOfKind = std::to_array<std::pair<std::string_view, Health>>({
    {kVeryLowShare, Health::kFailed},
    {"slow_rank", Health::kFailed},
    {"memory_fault", Health::kFailed},
    {kModestShare, Health::kHealthy},
    {"dip", Health::kHealthy},
    {"adapter_unused", Health::kHealthy},
});

Health HealthAfter(const Finding& finding) {
  const auto* known = std::ranges::find_if(
      kHealthOfKind, [&](const auto& entry) { return entry.first == finding.kind; });
  return known == kHealthOfKind.end() ? Health::kSuspect : known->second;
}

bool IsAboutShare(const Finding& finding) {
  return finding.kind == kModestShare || finding.kind == kLowShare || finding.kind == kVeryLowShare;
}

// Shares are judged anew, so that a file of release 0.1.0 has them and a row that the user left out
// does not count. But only the launch itself knew which rank ran on which of several hosts.
std::vector<Shortfall> WithShares(Shares shares, std::span<const Finding> findings, bool alone) {
  const bool as_recorded = !alone && std::ranges::any_of(findings, IsAboutShare);
  if (as_recorded) shares.shortfalls.clear();
  for (const Finding& finding : findings) {
    if (as_recorded || !IsAboutShare(finding)) shares.shortfalls.push_back({finding, 1});
  }
  return std::move(shares.shortfalls);
}

std::string WithCause(const Finding& finding, std::span<const Finding> findings) {
  const auto explains = [&](const Finding& other) {
    return other.kind == kOtherProcess && other.host == finding.host &&
           (!finding.rank || other.rank == finding.rank);
  };
  const bool is_about_speed = IsAboutShare(finding) || finding.kind == "slow_rank";
  return is_about_speed && std::ranges::any_of(findings, explains)
             ? finding.text + std::string(kOtherProcessClause)
             : finding.text;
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

bool IsRemark(const Finding& finding) { return HealthAfter(finding) == Health::kHealthy; }

Symptom SymptomOfFailure(const Row& failed) {
  return {Health::kFailed, 0, failed.name.text() + " failed: " + failed.note,
          failed.name.family() + " failed"};
}

Assessment Assess(const LaunchView& launch, std::span<const Finding> findings,
                  std::span<const std::string> hosts) {
  const bool alone = hosts.size() == 1;
  Shares shares =
      JudgeShares(launch, [&](std::optional<int> /*rank*/) { return alone ? hosts[0] : ""; });
  Assessment assessment{.judged = shares.judged};
  for (const auto& [finding, speed] : WithShares(std::move(shares), findings, alone)) {
    if (IsRemark(finding)) {
      assessment.remarks.push_back(finding.text);
      continue;
    }
    Symptom symptom{HealthAfter(finding), speed, WithCause(finding, findings)};
    // On the host backend, any other job on the CPUs makes a rank slow.
    if (finding.kind == "slow_rank" && ValueOf(launch.context, "backend") == "host") {
      symptom.health = Health::kSuspect;
    }
    // A slow link is filed under one of its two ends.
    if (alone || (finding.kind != "slow_link" && std::ranges::count(hosts, finding.host) > 0)) {
      assessment.of_hosts.emplace_back(alone ? hosts[0] : finding.host, std::move(symptom));
    } else if (IsAboutShare(finding)) {
      symptom.brief = "far below the hardware's limit";
      assessment.of_launch.push_back(std::move(symptom));
    } else {
      assessment.notes.push_back(finding.text);
    }
  }
  return assessment;
}

std::vector<HostHealth> JudgeHosts(const Launch& file, std::span<const std::string> hosts) {
  const std::vector<Row>& rows = file.rows;
  Assessment assessment =
      Assess({PointersToRows(rows), file.families, file.context}, file.findings, hosts);
  for (const Row& row : rows) {
    if (row.status == Status::kFailed) assessment.of_launch.push_back(SymptomOfFailure(row));
  }
  std::map<std::string, HostHealth> by_name;
  for (const auto& [host, symptom] : assessment.of_hosts) by_name[host].Add(symptom);
  std::vector<HostHealth> judged;
  for (const std::string& name : hosts) {
    HostHealth& host = judged.emplace_back(std::move(by_name[name]));
    host.name = name;
    for (Symptom symptom : assessment.of_launch) {
      if (hosts.size() > 1) symptom.health = Health::kSuspect;
      host.Add(std::move(symptom));
    }
    host.Conclude(assessment.judged);
  }
  std::ranges::stable_sort(judged, &HostHealth::IsWorseThan);
  return judged;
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
