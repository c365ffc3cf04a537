// The collectives that one rank called in one step of its trace.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rankbench/benchmarks/traffic/schedule.h"
#include "rankbench/benchmarks/traffic/trace/events.h"
#include "rankbench/benchmarks/traffic/trace/left_out.h"

namespace rankbench::traffic {

// Two of PyTorch's process groups may have the same ranks, and each has its own order of calls.
struct ProcessGroup {
  std::string name;
  std::vector<int> ranks;  // Ascending.

  auto operator<=>(const ProcessGroup&) const = default;
};

struct TracedCall {
  // Its group is one of RankTrace::groups. An all-to-all is Kind::kAllToAll, with no splits.
  Transfer transfer;

  // The bytes of an all-to-all for each member and from each. Empty where all are of one size.
  std::vector<std::size_t> sends;
  std::vector<std::size_t> receives;

  double start_seconds = 0;   // In the step: of its kernel, or else of the call.
  double kernel_seconds = 0;  // 0 where the trace has no kernel for it.
};

struct RankTrace {
  std::string path;
  int rank = 0;
  int ranks = 0;
  int step = -1;  // -1 where the trace marks no steps, and so counts as one.
  std::vector<ProcessGroup> groups;
  std::vector<TracedCall> calls;
  LeftOut left_out;
};

// By default it takes the middle step, since the first may hold start-up and the last may be a
// fragment. Throws InputError, which names the file.
RankTrace ReadRankTrace(const std::string& path, std::optional<int> step,
                        const std::function<void()>& progress);

}  // namespace rankbench::traffic
