#pragma once

#include <string>

namespace rankbench {

// What one rank trains.
struct Workload {
  std::string model;
  int batch_size = 0;
  int size = 0;
  bool tuned = false;
};

}  // namespace rankbench
