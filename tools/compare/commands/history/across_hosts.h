// What the hosts of a fleet can tell of each other's changes. `timelines` has one for each host.

#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "rankbench/tools/compare/commands/history/series.h"

namespace rankbench::compare {

// The run of one host with which something begins.
struct HostRun {
  std::size_t host = 0;  // An index into the timelines.
  std::size_t run = 0;
};

// If the fleet as a whole steps at `starts`, gives that step to each host that shows it.
void ShareStep(std::vector<Timeline>& timelines, std::size_t track, std::span<const HostRun> starts,
               double threshold);

// Drops the changes of single hosts that the fleet's noise explains.
void DropChanceChanges(std::vector<Timeline>& timelines, std::size_t track);

}  // namespace rankbench::compare
