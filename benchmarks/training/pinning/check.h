#pragma once

#include <span>

#include "rankbench/benchmarks/training/data/data_set.h"
#include "rankbench/benchmarks/training/pinning/tensors.h"

namespace rankbench {

// Compares a batch on the device with its samples, loaded again without the pipeline. Returns the
// mean difference of the image that differs most, in levels of 255. Throws WrongData if a label is
// wrong or the difference is past the mode's tolerance.
double CheckBatch(const Examples& batch, std::span<const Sample> samples, const DataSet& data,
                  const Pipeline& pipeline);

}  // namespace rankbench
