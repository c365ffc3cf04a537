// Communication that a trace shows as kernels but has no record of, such as that in a CUDA graph.

#pragma once

#include <cstddef>
#include <string>

#include "rankbench/benchmarks/traffic/trace/events.h"

namespace rankbench::traffic {

struct LeftOut {
  std::size_t kernels = 0;
  double microseconds = 0;
  double all_microseconds = 0;  // With that of the kernels that have a record.
  std::string names;            // Of those that took the longest.
};

// Of the kernels that start from this step's start to the next one's, or with -1 of all.
LeftOut FindLeftOut(const TraceEvents& events, int step);

}  // namespace rankbench::traffic
