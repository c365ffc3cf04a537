#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "rankbench/tools/compare/gate/context.h"
#include "rankbench/tools/compare/gate/outcome.h"

namespace rankbench::compare {

// What differs in the context of one host.
struct HostChanges {
  std::string host;
  std::vector<ContextChange> changes;
};

// Sides whose launches come from several hosts. One bad host vanishes in a mean over all of them,
// so each is also judged alone: against the limits and, if the sides are paired, against its own
// baseline. On sides of one host, all of this does nothing.
class Fleet {
 public:
  Fleet(const Launches& baseline, const Launches& contender);

  // Whether most launches of the contender have a counterpart from the same host, and there are
  // several such hosts. CI runners that get a new name for each launch have none.
  bool paired() const { return paired_; }

  // Takes each host's own level out of both sides, so that unlike hosts do not count as noise.
  void RemoveHostLevels(Samples& samples) const;

  // Adds to each of `outcomes` the hosts on which its case fails the gate or looks worse.
  void JudgeHosts(std::span<const Case> cases, Design design, std::span<Outcome> outcomes) const;

  std::vector<HostChanges> ContextChanges() const;

  // The hosts of the baseline that did not come back, and those that only the contender has. Both
  // are empty if the sides ran on different machines anyway.
  std::vector<std::string> MissingHosts() const { return HostsWithout(&Host::contender); }
  std::vector<std::string> NewHosts() const { return HostsWithout(&Host::baseline); }

 private:
  struct Host {
    std::string name;
    std::vector<std::size_t> baseline;  // Indices of its launches.
    std::vector<std::size_t> contender;

    bool on_both_sides() const { return !baseline.empty() && !contender.empty(); }
  };

  // A row for each case: how each host changed, scaled to vary as one launch does.
  Matrix HostChangesOf(std::span<const Case> cases, Measure measure) const;
  std::vector<std::string> HostsWithout(std::vector<std::size_t> Host::* side) const;

  std::vector<Outcome> JudgeHost(std::size_t index, std::span<const Case> cases,
                                 std::span<const Matrix> changes, const Design& design) const;

  const Launches& baseline_;
  const Launches& contender_;
  std::vector<Host> hosts_;
  bool paired_ = false;
  bool same_fleet_ = false;  // Most launches of the contender come from hosts of the baseline.
};

}  // namespace rankbench::compare
