#pragma once

#include <optional>
#include <string>

#include "rankbench/benchmarks/training/models/catalogue.h"

namespace rankbench {

// What one rank trains.
struct Workload {
  std::string model;
  int batch_size = 0;
  int size = 0;  // The pixels along each side of an image, or the tokens of a sequence.
  bool tuned = false;

  // Empty for a model that takes images.
  std::optional<TransformerShape> transformer() const { return FindTransformer(model); }
};

}  // namespace rankbench
