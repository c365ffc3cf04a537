// What the profiler's record of a collective means, in the forms of each of PyTorch's backends.
// Both functions throw InputError.

#pragma once

#include "rankbench/benchmarks/traffic/trace/events.h"
#include "rankbench/benchmarks/traffic/trace/rank_trace.h"

namespace rankbench::traffic {

// Sets the trace's rank and its job's size, which Interpret needs.
void SetRanks(const TraceEvents& events, RankTrace& trace);

// The call without its times. Its group is added to the trace's, if it is new.
TracedCall Interpret(const Arguments& call, const TraceEvents& events, RankTrace& trace);

}  // namespace rankbench::traffic
