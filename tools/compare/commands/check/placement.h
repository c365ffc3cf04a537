// The second step of `check`: what is wrong with the runs of each host, or of each set of hosts
// that ran together. Which of those hosts is to blame is for health.h.

#pragma once

#include <map>
#include <string>
#include <vector>

#include "rankbench/common/judge/verdict.h"
#include "rankbench/tools/compare/gate/comparison.h"

namespace rankbench::compare {

// The runs of one host, or of one set of hosts, in one layout. It points into the launches.
struct Placement {
  std::vector<std::string> hosts;
  Launches runs;
  bool judged = false;                   // It was held against other placements or a limit.
  bool network_is_open = false;          // Only its hosts were, and not the links between them.
  std::vector<Symptom> symptoms;         // Worst first.
  std::map<std::string, double> speeds;  // Of each family's slowest sweep; 0 if a row failed.
  bool has_failed_row = false;
  std::vector<Assessment> assessments;  // Of each run by itself.
};

// The placements that can be held against each other: same hardware and layout.
struct PeerGroup {
  std::string label;
  std::string layout;  // Such as "2x8", or empty.
  std::vector<Placement> placements;
  std::vector<std::string> uneven;  // Families in which a slow placement could go unnoticed.
};

// Uses the filter, the rules and the defaults of `options`. Throws InputError.
std::vector<PeerGroup> ExaminePlacements(const std::vector<Launch>& launches, GateOptions& options,
                                         Warnings& warnings);

}  // namespace rankbench::compare
