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

  // Whether most launches of each side have a counterpart from the same host. CI runners that get a
  // new name for each launch have none.
  bool paired() const { return paired_; }

  // Takes each host's own level out of both sides, so that unlike hosts do not count as noise.
  void RemoveHostLevels(Samples& samples) const;

  // Adds to each of `outcomes` the hosts on which its case fails the gate.
  void JudgeHosts(std::span<const Case> cases, Design design, std::span<Outcome> outcomes) const;

  std::vector<HostChanges> ContextChanges() const;

  // That hosts ran on one side only.
  Warnings Caveats() const;

 private:
  struct Host {
    std::string name;
    std::vector<std::size_t> baseline;  // Indices of its launches.
    std::vector<std::size_t> contender;

    bool on_both_sides() const { return !baseline.empty() && !contender.empty(); }
  };

  // A row for each case: how each host changed, scaled to vary as one launch does.
  Matrix HostChangesOf(std::span<const Case> cases) const;

  std::vector<Outcome> JudgeHost(std::size_t index, std::span<const Case> cases,
                                 const Matrix& changes, const Design& design) const;

  const Launches& baseline_;
  const Launches& contender_;
  std::vector<Host> hosts_;
  bool paired_ = false;
};

}  // namespace rankbench::compare
