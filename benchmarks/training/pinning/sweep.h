#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "rankbench/benchmarks/training/data/pipeline.h"
#include "rankbench/benchmarks/training/pinning/source.h"
#include "rankbench/benchmarks/training/training_fixture.h"

namespace rankbench {

// One row of memory_pinning or data_loading.
struct LoadingWork {
  Pipeline pipeline;
  std::string model;          // Empty to only load.
  std::optional<int> epochs;  // Without it, a stretch of steps is timed.
  int cores = 1;              // This rank's share.
  bool quick = false;
  Source* source = nullptr;
  double slices_seconds = 0;  // As in Timing.
  // Each row has its own order of the images. With one for all, the row that is ahead would read
  // them from storage, and the others from the page cache.
  std::uint64_t seed = 0;
};

// Adds a case, whose parameter is a LoadingWork, for each data set, setting, model and mode.
void AddLoadingCases(Suite& suite, const Case& registered, const TrainingOptions& flags,
                     const std::vector<std::string>& models);

}  // namespace rankbench
