#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <vector>

#include "rankbench/tools/compare/model/sweep.h"
#include "rankbench/tools/compare/stats/launch_effect.h"

namespace rankbench::compare {

struct Step {
  std::size_t previous_run = 0;  // The benchmark's last at the old level.
  std::size_t first_run = 0;
  double before = 0;  // The levels are medians of logarithms.
  double after = 0;
  bool is_shared = false;  // A fleet as a whole has shown it.

  // As a share: 0.2 is 20% slower.
  double Change() const { return std::expm1(after - before); }
};

// A step to a level from which the time soon came back.
struct Episode {
  Step start;
  std::size_t last_run = 0;
  std::size_t next_run = 0;  // The benchmark's first after it.
};

// What happened to one benchmark, oldest first.
struct Changes {
  std::vector<Step> steps;  // Those that last.
  std::vector<Episode> episodes;
  // From the last level to the newest run, if that stands out. It may be a step or a bad night.
  std::optional<Step> newest;
};

// The changes of more than `threshold` in each row of `logarithms`, whose columns are runs in
// order. `eventful` marks the runs at which the context changed.
std::vector<Changes> FindChanges(const Matrix& logarithms, const Sweeps& sweeps,
                                 const std::vector<bool>& eventful, double threshold);

}  // namespace rankbench::compare
