#pragma once

#include <optional>
#include <string>

#include "rankbench/benchmarks/traffic/trace/job_trace.h"
#include "rankbench/fixtures/suite.h"

namespace rankbench::traffic {

// Reads a trace, or a folder of one for each rank, for a replay on all ranks of the suite. Every
// rank must call it, and they share the files out. Throws InputError on all of them alike.
JobTrace LoadJobTrace(const std::string& path, std::optional<int> step, const Suite& suite);

}  // namespace rankbench::traffic
