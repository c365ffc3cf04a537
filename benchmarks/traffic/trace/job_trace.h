// Joins the traces of a job's ranks into one schedule.

#pragma once

#include <string>
#include <vector>

#include "rankbench/benchmarks/traffic/schedule.h"
#include "rankbench/benchmarks/traffic/trace/rank_trace.h"

namespace rankbench::traffic {

struct JobTrace {
  // Its tasks have their recorded times. All ranks follow its one order, so none can deadlock.
  Schedule schedule;

  // For each task, the shortest of its members' kernels, since the others also waited for that
  // one. 0 where it is unknown, and after rescaling.
  std::vector<double> kernel_seconds;

  // What was replayed and how, such as "step 5 of rank 0, which stands for all 8".
  std::string origin;

  // Of the rank on which it took the longest, and a sentence on it. That is empty if all is
  // replayed.
  LeftOut left_out;
  std::string caveat;
};

// `traces` are those of all ranks of a job, or one that stands for all. The schedule is for
// `ranks`, which need not be the job's number. Throws InputError.
JobTrace JoinTraces(std::vector<RankTrace> traces, int ranks);

}  // namespace rankbench::traffic
