#pragma once

#include <filesystem>
#include <memory>

#include "rankbench/benchmarks/training/data/data_set.h"

namespace rankbench {

// The training batches of CIFAR-10, binary or pickled, in `folder` or in the folder that the
// archive unpacks to there. Checks every label. Throws InputError, naming file and cause.
std::unique_ptr<DataSet> OpenCifar(const std::filesystem::path& folder);

}  // namespace rankbench
