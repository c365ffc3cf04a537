// The first half of `check`: what is wrong with the runs of each host, or of each set of hosts that
// ran together. Which of those hosts is to blame is for health.h.

#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "rankbench/tools/compare/gate/comparison.h"

namespace rankbench::compare {

// Worst first.
enum class Health { kFailed, kSuspect, kUnknown, kHealthy };
inline constexpr auto kHealthNames =
    std::to_array<std::string_view>({"failed", "suspect", "unknown", "healthy"});

constexpr std::string_view NameOf(Health health) {
  return kHealthNames.at(static_cast<std::size_t>(health));
}

struct Symptom {
  Health health = Health::kSuspect;
  double speed =
      1;  // As a share of the median. 0 for what did not work, 1 if speed is not at issue.
  std::string text;
  std::string brief;  // A few words, such as "crashed".

  bool IsWorseThan(const Symptom& other) const {
    return health != other.health ? health < other.health : speed < other.speed;
  }
};

// The runs of one host, or of one set of hosts, in one layout. It points into the launches.
struct Placement {
  std::vector<std::string> hosts;
  Launches runs;
  bool judged = false;                   // It was held against other placements or a limit.
  std::vector<Symptom> symptoms;         // Worst first.
  std::map<std::string, double> speeds;  // Of each family's slowest sweep; 0 if a row failed.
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
