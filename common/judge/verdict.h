// What one launch says of its hosts, without a baseline. `rankbench --preset=health` ends with it,
// and `rankbench-compare check` adds what other hosts and the user's rules say.

#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "rankbench/common/base/error.h"
#include "rankbench/common/judge/shares.h"

namespace rankbench {

// Worst first.
enum class Health { kFailed, kSuspect, kUnknown, kHealthy };
inline constexpr auto kHealthNames =
    std::to_array<std::string_view>({"failed", "suspect", "unknown", "healthy"});

constexpr std::string_view NameOf(Health health) {
  return kHealthNames.at(static_cast<std::size_t>(health));
}

// Of a run or a check whose worst host, link or run is `worst`.
constexpr int ExitStatusOf(Health worst) {
  if (worst == Health::kFailed) return kExitFailed;
  return worst == Health::kHealthy ? kExitOk : kExitUndecided;
}
constexpr std::string_view VerdictWordOf(Health worst) {
  if (worst == Health::kFailed) return "FAIL";
  return worst == Health::kHealthy ? "PASS" : "UNDECIDED";
}

// A host's reasons are often cut down to the worst, which should not hide its likely cause. So
// after a finding of this kind, each reason about speed ends with the clause.
inline constexpr std::string_view kOtherProcess = "other_process";
inline constexpr std::string_view kOtherProcessClause = "; another process was on the GPU";

struct Symptom {
  Health health = Health::kSuspect;

  // As a share of the usual one. 0 for what did not work, and 1 if speed is not at issue.
  double speed = 1;

  std::string text;
  std::string brief;  // A few words, such as "crashed".

  bool IsWorseThan(const Symptom& other) const {
    return health != other.health ? health < other.health : speed < other.speed;
  }
};

struct HostHealth {
  std::string name;
  Health health = Health::kUnknown;
  std::vector<Symptom> reasons;  // Worst first, once it is concluded. A healthy host has none.

  void Add(Symptom reason);

  // A host without a reason against it is healthy only if a good run of it was `judged`.
  void Conclude(bool judged);

  bool IsWorseThan(const HostHealth& other) const;
};

// The kind of a finding that a benchmark lacks some of its work. That is no host's fault, but a
// comparison has to show it.
inline constexpr std::string_view kLeftOut = "left_out";

// Whether the finding is worth knowing, but no sign of a fault.
bool IsRemark(const Finding& finding);

Symptom SymptomOfFailure(const Row& failed);

// What the limits and the findings of a launch show.
struct Assessment {
  bool judged = false;  // Both are as in Shares.
  bool network_is_open = false;
  std::vector<std::pair<std::string, Symptom>> of_hosts;
  std::vector<Symptom> of_launch;  // It ran on several hosts, and any of them may be the cause.
  std::vector<std::string> remarks;
};

Assessment Assess(const LaunchView& launch, std::span<const Finding> findings,
                  std::span<const std::string> hosts);

struct RunHealth {
  // It can be worse than any host's, since a fault that no host can be blamed for fails the run.
  Health health = Health::kUnknown;
  std::vector<HostHealth> hosts;  // The worst first.
};

// The verdict on a whole launch and on each of its `hosts`.
RunHealth JudgeRun(const Launch& file, std::span<const std::string> hosts);

// "of 8 hosts, 1 failed, 7 healthy".
std::string CountVerdicts(std::span<const HostHealth> hosts);

}  // namespace rankbench
