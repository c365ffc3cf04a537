// The last step of `check`: a verdict for each host and link.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/commands/check/equipment.h"
#include "rankbench/tools/compare/commands/check/placement.h"
#include "rankbench/tools/compare/commands/check/runs.h"

namespace rankbench::compare {

// Hosts whose joint runs went wrong, although none of them has failed.
struct BadLink {
  std::vector<std::string> hosts;
  std::vector<Symptom> reasons;  // One for each layout, worst first.
  std::string brief;             // "crashed or cut short (2x4, 2x8)".
  bool has_failed_row = false;   // As with wrong data.

  Health health() const { return reasons.front().health; }
};

// It points into the launches.
struct FleetHealth {
  std::vector<PeerGroup> groups;
  std::vector<HostHealth> hosts;  // Worst first, as are the links.
  std::vector<BadLink> links;
  std::vector<std::vector<std::string>> reruns;  // The sets of hosts to run again.
  std::vector<std::string> doubts;  // Links that could not be judged, which leave it undecided.
  std::vector<std::string> notes;
  std::vector<UnusableFile> unusable_files;  // They count as no host's, and fail the check.
  bool strict = false;

  std::vector<std::string> HostsThatAre(Health health) const;
  bool Fails(Health health) const {
    return health == Health::kFailed || (strict && health != Health::kHealthy);
  }
  Decision Decide() const;
};

// Throws InputError.
FleetHealth CheckFleet(const FleetRuns& runs, const Expectations& expected, GateOptions& options,
                       Warnings& warnings);

}  // namespace rankbench::compare
