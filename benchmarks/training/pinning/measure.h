#pragma once

#include <optional>
#include <string>

#include "rankbench/benchmarks/training/data/pipeline.h"
#include "rankbench/benchmarks/training/pinning/source.h"
#include "rankbench/fixtures/trial.h"

namespace rankbench {

struct LoadingWork {
  Pipeline pipeline;
  std::string model;          // Empty to only load.
  std::optional<int> epochs;  // Without it, a stretch of steps is timed.
  int cores = 1;              // This rank's share.
};

// The body of a row of memory_pinning or data_loading.
void MeasureLoading(Trial& trial, Source& source, const LoadingWork& work);

}  // namespace rankbench
