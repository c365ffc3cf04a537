// The second half of `check`: a verdict for each host.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/commands/check/placement.h"

namespace rankbench::compare {

// Hosts whose joint runs went wrong, although none of them has failed.
struct BadLink {
  std::vector<std::string> hosts;
  std::vector<Symptom> reasons;  // One for each layout, worst first.
  std::string brief;             // "crashed or cut short (2x4, 2x8)".
};

// It points into the launches.
struct FleetHealth {
  std::vector<PeerGroup> groups;
  std::vector<HostHealth> hosts;  // Worst first, as are the links.
  std::vector<BadLink> links;
  std::vector<std::vector<std::string>> reruns;  // The sets of hosts to run again.
  std::vector<std::string> notes;
  std::vector<std::string> unusable_files;  // Their hosts have no verdict.
  bool strict = false;

  std::vector<std::string> HostsThatAre(Health health) const;
  bool Fails(Health health) const {
    return health == Health::kFailed || (strict && health != Health::kHealthy);
  }
  bool Passes() const {
    return !Fails(hosts.front().health) && (!strict || unusable_files.empty());
  }
};

// `launches` is not empty. Throws InputError.
FleetHealth CheckFleet(const std::vector<Launch>& launches, GateOptions& options,
                       Warnings& warnings);

}  // namespace rankbench::compare
